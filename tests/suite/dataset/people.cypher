// Two people who know each other twice over, a third with a loop, and a fourth alone.
CREATE (a:A {k: 1, p: 1}), (b:B {k: 2, p: 1.0}), (c:A:B {k: 3, p: 'x'}), ({k: 4}),
  (a)-[:T {k: 5}]->(b), (a)-[:T {k: 6}]->(b), (b)-[:U {k: 7}]->(c), (c)-[:T {k: 8}]->(c);
