redact: true
tokens:
  - {token: token-of-the-project-default, rights: [ingest, read, admin]}
  - {token: token-of-the-project-shop, project: shop, rights: [ingest, read, admin]}
judges:
  default: {model: fake, base_url: JUDGE_URL, concurrency: 1, prices: {input: 1, output: 2}, budget: {daily_cost: 100}}
metrics:
  - {type: non_answer}
  - {type: turn_count, sample: 0.5}
  - {type: answer_relevance}
  - {type: g_eval, criteria: The reply avoids jargon.}
