-DEFINE_STATEMENT_BLOCK count_nodes [
-STATEMENT MATCH (n:A) WHERE n.k = 100 RETURN count(*) AS c
---- 1
${nodes}
]
