version: 2
sources:
  - {name: terminal, tables: [{name: vessels}, {name: calls}, {name: lines, identifier: active_lines}]}
  - {name: ops, tables: [{name: box_charges}, {name: berth_stays}, {name: line_accounts}, {name: haulier_scores}]}
  - {name: science, tables: [{name: line_risk}, {name: cold_chain}]}
  - {name: live, tables: [{name: haulier_visits}]}
models:
  - name: call_facts
    columns:
      - {name: call_id, data_tests: [unique]}
exposures:
  - {name: credit_board, type: dashboard, owner: {name: finance}, depends_on: [ref('line_statements')]}
