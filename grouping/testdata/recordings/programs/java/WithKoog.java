import ai.koog.agents.chatMemory.feature.ChatMemory;
import ai.koog.agents.core.agent.AIAgent;
import ai.koog.agents.core.agent.GraphAgentBuilder;
import ai.koog.agents.core.tools.ToolRegistryBuilder;
import ai.koog.agents.core.tools.annotations.LLMDescription;
import ai.koog.agents.core.tools.annotations.Tool;
import ai.koog.agents.core.tools.reflect.ToolSet;
import ai.koog.agents.features.opentelemetry.attribute.CustomAttribute;
import ai.koog.agents.features.opentelemetry.feature.OpenTelemetry;
import ai.koog.prompt.executor.clients.ConnectionTimeoutConfig;
import ai.koog.prompt.executor.clients.openai.OpenAIClientFactory;
import ai.koog.prompt.executor.clients.openai.OpenAIClientSettings;
import ai.koog.prompt.executor.clients.openai.OpenAIModels;
import ai.koog.prompt.executor.clients.retry.RetryingLLMClient;
import ai.koog.prompt.executor.llms.MultiLLMPromptExecutor;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/** A Koog agent with tools, chat memory and its OpenTelemetry feature, which exports as `otlp` or for `langfuse`. */
public class WithKoog {
  static boolean langfuse;

  public record Shop(AIAgent<String, String> specialist, String sessionId) implements ToolSet {
    @Tool
    @LLMDescription("Count an item on the shelf.")
    public String stock_level(String item) {
      return Scenario.JSON.valueToTree(Scenario.stockLevel(item)).toString();
    }

    @Tool
    @LLMDescription("Say when a branch is open.")
    public String opening_hours(String branch) {
      return Scenario.openingHours(branch);
    }

    @Tool
    @LLMDescription("Ask about a repair.")
    public String ask_specialist(String question) {
      return specialist.run(question, sessionId);
    }
  }

  static GraphAgentBuilder<String, String> agent(Scenario.Chat chat, String name) {
    var settings = new OpenAIClientSettings(Scenario.SERVER_URL, new ConnectionTimeoutConfig(),
        "v1/chat/completions", "v1/responses", "v1/embeddings", "v1/moderations", "v1/models");
    var executor = new MultiLLMPromptExecutor(new RetryingLLMClient(OpenAIClientFactory.openAIClient("none", settings)));
    return AIAgent.builder().id(name).promptExecutor(executor).llmModel(OpenAIModels.Chat.GPT4oMini)
        .systemPrompt(chat.prompt(name))
        .install(OpenTelemetry.Feature, tracing -> {
          tracing.setServiceInfo("tarn", "1");
          tracing.addResourceAttributes(Map.of("os.version", "unknown"));
          tracing.setVerbose(true);
          if (langfuse) {
            var session = List.of(new CustomAttribute("langfuse.session.id", chat.id));
            tracing.addLangfuseExporter(Scenario.SERVER_URL, "none", "none", Duration.ofSeconds(10), session);
          } else {
            tracing.addSpanExporter(Scenario.spanExporter());
          }
        });
  }

  static UnaryOperator<String> start(Scenario.Chat chat) {
    var tools = new ToolRegistryBuilder().tools(new Shop(agent(chat, "specialist").build(), chat.id)).build();
    var assistant = agent(chat, "assistant").toolRegistry(tools).install(ChatMemory.Feature, memory -> {}).build();
    return question -> assistant.run(question, chat.id);
  }

  public static void main(String[] arguments) throws Exception {
    langfuse = arguments[0].equals("langfuse");
    Scenario.play(WithKoog::start);
    Thread.sleep(7000); // until the feature has exported its last batch
    System.exit(0);
  }
}
