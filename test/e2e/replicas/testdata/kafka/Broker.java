import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * Runs an Apache Kafka broker until standard input closes, and answers each line of it:
 * "send BASE64" produces a message, and "committed" sums the consumer group's offsets.
 * The arguments are a directory, the broker's address and the controller's.
 */
public class Broker {
    static final String TOPIC = "otlp_spans", GROUP = "collector-evaluator";
    static final int PARTITIONS = 3;

    public static void main(String[] args) throws Exception {
        var answers = System.out;
        System.setOut(System.err);
        start(Path.of(args[0]), args[1], args[2]);

        Map<String, Object> client = Map.of("bootstrap.servers", args[1]);
        var admin = Admin.create(client);
        admin.createTopics(List.of(new NewTopic(TOPIC, PARTITIONS, (short) 1))).all().get();
        var producer = new KafkaProducer<>(client, new ByteArraySerializer(), new ByteArraySerializer());

        var commands = new BufferedReader(new InputStreamReader(System.in));
        long sent = 0;
        for (String line; (line = commands.readLine()) != null; ) {
            if (line.startsWith("send ")) {
                byte[] message = Base64.getDecoder().decode(line.substring("send ".length()));
                producer.send(new ProducerRecord<>(TOPIC, (int) (sent % PARTITIONS), null, message)).get();
                answers.println(++sent);
            } else {
                var offsets = admin.listConsumerGroupOffsets(GROUP).partitionsToOffsetAndMetadata().get();
                answers.println(offsets.values().stream().filter(Objects::nonNull).mapToLong(o -> o.offset()).sum());
            }
        }
        Runtime.getRuntime().halt(0);
    }

    static void start(Path dir, String broker, String controller) throws Exception {
        String config = Files.writeString(dir.resolve("server.properties"), """
            process.roles=broker,controller
            node.id=1
            log.dirs=%s
            listeners=PLAINTEXT://%s,CONTROLLER://%s
            controller.listener.names=CONTROLLER
            controller.quorum.voters=1@%3$s
            offsets.topic.replication.factor=1
            offsets.topic.num.partitions=1
            group.initial.rebalance.delay.ms=0
            """.formatted(dir.resolve("data"), broker, controller)).toString();
        kafka.tools.StorageTool.execute(new String[] {"format", "-t", Uuid.randomUuid().toString(), "-c", config}, System.err);
        var properties = org.apache.kafka.common.utils.Utils.loadProps(config);
        new kafka.server.KafkaRaftServer(kafka.server.KafkaConfig.fromProps(properties), org.apache.kafka.common.utils.Time.SYSTEM).startup();
    }
}
