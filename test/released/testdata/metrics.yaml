# Every released metric, and some with other settings. A subject that `when` leaves out is stored with the
# metric's version all the same, and neither the judge nor the scorer is called.
judges:
  default: {model: fake, base_url: JUDGE_URL}
metrics:
  - {type: answer_relevance, when: "false"}
  - {type: coherence, when: "false"}
  - {type: coherence, mode: heuristic, name: coherence_heuristic}
  - {type: completeness, when: "false"}
  - {type: compliance_risk, when: "false"}
  - {type: context_relevance, when: "false"}
  - {type: custom_judge, evaluation_prompt: How patient is the assistant?, when: "false"}
  - {type: degeneration}
  - {type: expression, scope: turn, expr: "len(output) < 600"}
  - {type: g_eval, criteria: The reply avoids jargon., when: "false"}
  - {type: goal_accuracy, when: "false"}
  - {type: goal_completion, when: "false"}
  - {type: goal_completion, mode: heuristic, name: goal_completion_heuristic}
  - {type: groundedness, when: "false"}
  - {type: helpfulness, when: "false"}
  - {type: http, url: "http://127.0.0.1:9/score", when: "false"}
  - {type: knowledge_retention, when: "false"}
  - {type: knowledge_retention, mode: heuristic, name: knowledge_retention_heuristic}
  - {type: non_answer}
  - {type: prompt_uncertainty, when: "false"}
  - {type: role_adherence, when: "false"}
  - {type: summary_coherence, when: "false"}
  - {type: summary_consistency, when: "false"}
  - {type: tool_use, when: "false"}
  - {type: topic_adherence, topics: [travel], when: "false"}
  - {type: turn_count}
  - {type: turn_relevancy, when: "false"}
  - {type: user_frustration, when: "false"}
  - {type: user_frustration, mode: heuristic, name: user_frustration_heuristic}
  - {type: coherence, name: tuned, judge: default, model: other, temperature: 0.5, threshold: 0.7, instructions: Be harsh., when: "false"}
  - {type: role_adherence, name: strict, role: a banker, strict: true, when: "false"}
  - {type: g_eval, name: stepped, steps: [Read it., Rate it.], target: each_turn, when: "false"}
  - {type: degeneration, name: german, language: german, ngram_size: 4}
  - {type: turn_count, name: sampled, sample: 0.5}
