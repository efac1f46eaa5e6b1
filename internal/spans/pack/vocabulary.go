package pack

// vocabulary begins every dictionary, for the sake of a chain's first body: names that the
// tracing conventions define. Stored bodies depend on it, so it can never change.
const vocabulary = `telemetry.sdk.language telemetry.sdk.name opentelemetry telemetry.sdk.version service.instance.id
deployment.environment.name service.version service.name server.address http.request.method http.response.status_code
gen_ai.operation.name invoke_agent execute_tool gen_ai.provider.name gen_ai.request.model gen_ai.response.model
gen_ai.response.finish_reasons gen_ai.usage.input_tokens gen_ai.usage.output_tokens gen_ai.conversation.id
gen_ai.system_instructions gen_ai.input.messages gen_ai.output.messages gen_ai.tool.name gen_ai.tool.call.arguments
[{"role": "assistant", "parts": [{"type": "text", "content": "
{"messages": [{"role": "system", "content": "{"role": "user", "content": "{"choices": [{"index": 0, "message":
"tool_calls": [{"id": "call_", "type": "function", "function": {"name": "arguments": "description": "parameters":
openinference.span.kind RETRIEVER session.id user.id tool.name input.mime_type application/json
retrieval.documents.0.document.id retrieval.documents.0.document.content retrieval.documents.0.document.score
llm.model_name llm.invocation_parameters llm.token_count.prompt llm.token_count.completion llm.tools.0.tool.json_schema
llm.output_messages.0.message.role llm.output_messages.0.message.tool_calls.0.tool_call.function.name
llm.input_messages.0.message.role llm.input_messages.0.message.content input.value output.value
`
