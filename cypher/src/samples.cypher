MATCH (a)-[r]->(b) RETURN r.k AS c
MATCH (a)-[r]-(b) RETURN r.k AS c
MATCH (a:A), (b:B) RETURN a.k AS c
MATCH (a)-[r*1..2]->(b) RETURN b.k AS c
MATCH (a)-[r*0..1]->(b) RETURN b.k AS c
MATCH p = (a)-[r]->(b) RETURN p AS c
MATCH p = ANY SHORTEST (a:A)-[*1..3]->(b:B) RETURN length(p) AS c
MATCH (a:A) ((x)-[r]->(y)){1,2} (b) RETURN b.k AS c
MATCH (n:A:B) RETURN n.k AS c
MATCH ()-[r:T|U]->() RETURN r.k AS c
MATCH (n:A|!B)-[r:!U]->(m:%) RETURN n.k AS c
MATCH (n) WHERE n:A RETURN n.k AS c
MATCH (n {k: 1}) RETURN n.k AS c
MATCH (n WHERE n.k > 0)-[r WHERE r.k > 0]->() RETURN n.k AS c
MATCH (a)-[r]->(b) MATCH (b)<-[s]-(a) RETURN s.k AS c
MATCH (a) OPTIONAL MATCH (a)-[r]->(b) RETURN b.k AS c
OPTIONAL MATCH (a:A) MATCH (b:B) RETURN b.k AS c
MATCH (n:A) USING SCAN n:A RETURN n.k AS c
MATCH (n) WITH n WHERE n.k > 1 WITH * RETURN n.k AS c
UNWIND [1, 2] AS x RETURN x AS c
MATCH (n) RETURN n.k AS k, count(*) AS c
MATCH (n) RETURN DISTINCT n.k AS k, count(DISTINCT n) AS c
MATCH (n) RETURN n.k AS c ORDER BY c DESC
MATCH (n) RETURN n.k AS c SKIP 1 LIMIT 1
RETURN 1 AS c UNION ALL RETURN 2 AS c
MATCH (n) CALL { WITH n RETURN n.k AS c } RETURN c
MATCH (n) CALL (n) { RETURN n.k AS c } RETURN c
MATCH (n) WHERE EXISTS { MATCH (n)-[r]->(m) WHERE m.k > 0 } RETURN n.k AS c
MATCH (n) RETURN COUNT { MATCH (n)-[r]->(m) WHERE m.k > 0 } AS c
MATCH (n) RETURN COUNT { (n)-[r]->(m) WHERE m.k > 0 } AS c
MATCH (n) RETURN COLLECT { MATCH (n)-[r]->(m) RETURN m.k AS x } AS c
MATCH (n) WHERE EXISTS { UNWIND [1] AS x WITH x RETURN x AS y } RETURN n.k AS c
MATCH (n) WHERE (n)-[:T]->() RETURN n.k AS c
MATCH (n) RETURN [(n)-[r]->(m) WHERE m.k > 0 | m.k] AS c
RETURN [x IN [1, 2] WHERE x > 1 | x + 1] AS c
RETURN single(x IN [1, 2] WHERE x > 1) AS c
RETURN reduce(s = 0, x IN [1, 2] | s + x) AS c
RETURN [1, 2][1] AS c
RETURN [1, 2][0..1] AS c
RETURN {p: 1} AS c
MATCH (n) RETURN n {.k, q: 1} AS c
RETURN CASE 1 WHEN 1 THEN 2 ELSE 3 END AS c
RETURN 1 IN [1] AS c
RETURN true XOR false AS c
RETURN 1 + 2 * 3 / 4 % 5 - 2 ^ 2 AS c
RETURN 'ab' STARTS WITH 'a' AS c
RETURN 'ab' =~ 'a.' AS c
RETURN 1 IS :: INTEGER AS c
RETURN point({longitude: 1.0, latitude: 2.0}) AS c
CREATE (n:C {k: 9}) RETURN n.k AS c
MERGE (n:C {k: 9}) ON CREATE SET n.p = 1 ON MATCH SET n.p = 2
MERGE (n:C {k: 9})
MATCH (n:C) SET n.p = 1
MATCH (n:C) REMOVE n.p
MATCH (n:C) SET n.p = 1, n:D, n += {q: 1}
MATCH (n:C) REMOVE n.p, n:D
MATCH (n:C) DETACH DELETE n
MATCH p = shortestPath((a)-[*1..3]-(b)) WHERE a <> b RETURN length(p) AS c
MATCH (a) WHERE (NOT (a)-->()) IS NULL RETURN a.k AS c
MATCH (n:A) FOREACH (x IN [1] | CREATE (:C {k: x}))
MATCH p = (a:A) RETURN length(p) AS c
MATCH (n) WITH *, n.k AS x RETURN x AS c
MATCH (a)-[r]->(b) MATCH (x)-[r]->(y) RETURN x.k AS c
MATCH (n) WHERE false RETURN n.k AS c
MATCH (n) LET x = n.k RETURN x AS c
MATCH (n) FILTER n.k > 1 RETURN n.k AS c
MATCH (n) RETURN n.k AS x NEXT RETURN x AS c
MATCH (n) CALL (n) { WHEN n.k = 1 THEN { RETURN 1 AS c } ELSE { RETURN 2 AS c } } RETURN c
MATCH (n) FINISH
MATCH (n) OPTIONAL CALL (n) { MATCH (n)-[r]->(m) RETURN m.k AS c } RETURN c
MATCH (n:C) CALL { CREATE (:C {k: 8}) } IN TRANSACTIONS OF 2 ROWS
MATCH (n:$('A'))-[r:$any(['T', 'U'])]->() RETURN n.k AS c
MATCH REPEATABLE ELEMENTS (a)-[r]-(b)-[s]-(d) RETURN d.k AS c
MATCH p = SHORTEST 2 GROUPS (a:A)-[*1..3]->(b:B) RETURN length(p) AS c
RETURN 'a' || 'b' AS c
RETURN datetime('2020-07-01T01:02:03[Europe/Berlin]') AS c
RETURN date('2020-W10-2') AS c
MATCH (a:A), (a), (a), (a), (a), (a), (a), (a), (a), (a) RETURN a.k AS c
MATCH (n) RETURN n.k AS c ORDER BY c LIMIT 2 - 1
MATCH (n) WHERE n.k = 1 OR n.k < 2 AND NOT n.k <= 0 RETURN n.k AS c
MATCH (n) WHERE -n.k >= -1 RETURN n.k IS NULL AS c
RETURN 'ab' ENDS WITH 'b' AS c
RETURN 'ab' CONTAINS 'b' AS c
