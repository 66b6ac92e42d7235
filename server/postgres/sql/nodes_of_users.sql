SELECT position, (SELECT min(groupid) FROM pg_dist_placement WHERE shardid = shard) AS node
FROM (SELECT position, get_shard_id_for_distribution_column('payments', id) AS shard FROM @users
      OFFSET 0) AS shards
