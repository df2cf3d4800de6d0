<clickhouse>
    <!-- By default the system logs grow for ever, and the query log holds what people searched for. -->
    <query_log><ttl>event_date + INTERVAL 7 DAY</ttl></query_log>
    <query_thread_log><ttl>event_date + INTERVAL 7 DAY</ttl></query_thread_log>
    <query_views_log><ttl>event_date + INTERVAL 7 DAY</ttl></query_views_log>
    <part_log><ttl>event_date + INTERVAL 7 DAY</ttl></part_log>
    <trace_log><ttl>event_date + INTERVAL 7 DAY</ttl></trace_log>
    <text_log><ttl>event_date + INTERVAL 7 DAY</ttl></text_log>
    <error_log><ttl>event_date + INTERVAL 7 DAY</ttl></error_log>
    <metric_log><ttl>event_date + INTERVAL 7 DAY</ttl></metric_log>
    <query_metric_log><ttl>event_date + INTERVAL 7 DAY</ttl></query_metric_log>
    <asynchronous_metric_log><ttl>event_date + INTERVAL 7 DAY</ttl></asynchronous_metric_log>

    <!-- Past these, ClickHouse would refuse the whole table instead of detaching its broken parts. -->
    <merge_tree>
        <max_suspicious_broken_parts>1000000</max_suspicious_broken_parts>
        <max_suspicious_broken_parts_bytes>1000000000000000</max_suspicious_broken_parts_bytes>
    </merge_tree>
</clickhouse>
