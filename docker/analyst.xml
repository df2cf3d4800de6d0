<clickhouse>
    <profiles>
        <analyst>
            <!-- No writes. Level 2 lets a client change settings, which BI tools insist on. -->
            <readonly>2</readonly>
            <max_execution_time>600</max_execution_time>
        </analyst>
    </profiles>
    <users>
        <analyst>
            <password from_env="ANALYST_PASSWORD"/>
            <networks>
                <ip>::/0</ip>
            </networks>
            <profile>analyst</profile>
            <default_database>certpipe</default_database>
            <grants>
                <query>GRANT SELECT ON certpipe.*</query>
            </grants>
        </analyst>
    </users>
</clickhouse>
