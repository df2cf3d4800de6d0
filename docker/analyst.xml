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
                <!-- People's contacts and names, and the hashes of those who were erased. -->
                <query>REVOKE SELECT ON certpipe.raw_replies</query>
                <query>REVOKE SELECT ON certpipe.erased_marks</query>
                <query>REVOKE SELECT ON certpipe.signatories</query>
                <query>REVOKE SELECT(accepted_by) ON certpipe.record_versions</query>
                <query>REVOKE SELECT ON certpipe.claims</query>
            </grants>
        </analyst>
    </users>
</clickhouse>
