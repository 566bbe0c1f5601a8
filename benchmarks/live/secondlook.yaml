providers:
  local: {protocol: openai, model: local, base_url: "http://127.0.0.1:11434/v1", timeout: 5m, max_tokens: 300}
