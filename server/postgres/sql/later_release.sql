SELECT version FROM oldest_release
WHERE string_to_array(version, '.')::int[] > string_to_array(@version, '.')::int[]
