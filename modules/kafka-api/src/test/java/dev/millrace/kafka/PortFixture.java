package dev.millrace.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Registration.Standing;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.Address;
import dev.millrace.proto.Result;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.channel.embedded.EmbeddedChannel;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;
import org.apache.kafka.common.protocol.ByteBufferAccessor;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.requests.RequestUtils;
import org.apache.kafka.common.requests.ResponseHeader;
import org.junit.jupiter.api.AfterEach;
import org.pcollections.HashTreePMap;
import org.pcollections.TreePMap;

/** Node 1's Kafka port on simulated time, over scripted logs. Every test ends by checking that no buffer is left. */
abstract class PortFixture {
    static final String LISTENER = "INSIDE";

    final Simulation simulation = new Simulation(1);
    final Machine machine = simulation.addMachine("node");
    final ScriptedLogs logs = new ScriptedLogs();
    final ScriptedGroups groups = new ScriptedGroups();
    final UnpooledByteBufAllocator allocator = new UnpooledByteBufAllocator(true);
    final MeterRegistry meters = new SimpleMeterRegistry();

    private final Map<Integer, Registration> brokers = new HashMap<>();
    private final Map<String, Topic> topics = new HashMap<>();
    private final List<Consumer<MetadataChange>> watchers = new ArrayList<>();
    private final List<Client> clients = new ArrayList<>();
    private final Traffic traffic = new Traffic(machine.loop(), meters);
    private final Dispatcher dispatcher = new Dispatcher(new Service(
            1,
            machine.loop(),
            new View(),
            controller(),
            logs,
            logs,
            null,
            null,
            groups,
            groups,
            null,
            Map.of(),
            meters));

    /** How many changes the controller has committed that this node has yet to hear of. */
    int metadataLag;

    private long metadataEnd = 1;

    PortFixture() {
        IntStream.rangeClosed(1, 3).forEach(id -> register(id, Standing.ACTIVE));
    }

    @AfterEach
    void leavesNoBuffer() {
        clients.forEach(client -> client.channel.finishAndReleaseAll());
        settle();
        assertThat(allocator.metric().usedDirectMemory()).isZero();
    }

    final void register(int id, Standing standing) {
        var listeners =
                Map.of(LISTENER, new Address("inside-" + id, 9092), "OUTSIDE", new Address("outside-" + id, 9093));
        var endpoints = new Endpoints(new Address("peer", 1), new Address("grpc", 2), listeners, null);
        brokers.put(id, new Registration(id, 1, new UUID(0, id), endpoints, standing));
    }

    /** Makes the topic, or makes it again. Its partitions are in leader epoch 7. */
    Topic topic(String name, int partitions, int leader) {
        var state = new PartitionState(List.of(1, 2, 3), List.of(1, 2, 3), List.of(), List.of(), leader, 7, 0);
        var topic = new Topic(
                machine.loop().randomUuid(),
                name,
                Collections.nCopies(partitions, state),
                new TopicSettings(Map.of(), Map.of(), Map.of()));
        MetadataImage before = new View().image();
        topics.put(name, topic);
        metadataEnd++;
        var change = new MetadataChange(before, new View().image(), List.of(), List.of());
        List.copyOf(watchers).forEach(watcher -> watcher.accept(change));
        return topic;
    }

    Client connect() {
        var client = new Client();
        clients.add(client);
        return client;
    }

    void settle() {
        simulation.runFor(5);
    }

    static ProduceRequestData produce(Topic topic, int acks, int bytes) {
        var records = MemoryRecords.readableRecords(ByteBuffer.allocate(bytes));
        var request = new ProduceRequestData().setAcks((short) acks);
        request.topicData()
                .add(new TopicProduceData()
                        .setName(topic.name())
                        .setTopicId(Uuids.toWire(topic.id()))
                        .setPartitionData(List.of(new PartitionProduceData().setRecords(records))));
        return request;
    }

    /** It can only tell how much is committed. */
    @SuppressWarnings("unchecked")
    private ClusterAdmin controller() {
        InvocationHandler read = (proxy, method, arguments) -> {
            assertThat(method.getName()).isEqualTo("readCommittedEnd");
            long end = metadataEnd + metadataLag;
            machine.loop().execute(() -> ((Consumer<Result<Long>>) arguments[1]).accept(Result.ok(end)));
            return null;
        };
        return (ClusterAdmin)
                Proxy.newProxyInstance(getClass().getClassLoader(), new Class<?>[] {ClusterAdmin.class}, read);
    }

    /** The other end of a connection. Reading an answer checks that it is for the oldest unanswered request. */
    final class Client {
        final EmbeddedChannel channel = new EmbeddedChannel();
        private final Queue<org.apache.kafka.common.requests.RequestHeader> unanswered = new ArrayDeque<>();
        private final ByteBuf received = Unpooled.buffer();
        private int correlationId;

        private Client() {
            channel.config().setAllocator(allocator);
            channel.pipeline()
                    .addLast(new Connection(channel, LISTENER, machine.loop(), dispatcher, traffic))
                    .fireChannelActive();
        }

        void send(ApiMessage request, int version) {
            var header = new org.apache.kafka.common.requests.RequestHeader(
                    ApiKeys.forId(request.apiKey()), (short) version, "test", ++correlationId);
            if (!(request instanceof ProduceRequestData produce && produce.acks() == 0)) {
                unanswered.add(header);
            }
            sendFrame(RequestUtils.serialize(header.data(), header.headerVersion(), request, (short) version));
        }

        void sendFrame(ByteBuffer frame) {
            channel.writeInbound(allocator.directBuffer(frame.remaining()).writeBytes(frame));
        }

        boolean hasAnswer() {
            settle();
            for (ByteBuf piece = channel.readOutbound(); piece != null; piece = channel.readOutbound()) {
                received.writeBytes(piece);
                piece.release();
            }
            return received.isReadable();
        }

        @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"}) // The request decides the type.
        <R extends ApiMessage> R receive() {
            assertThat(hasAnswer()).isTrue();
            var header = unanswered.remove();
            ByteBuffer frame = received.readSlice(received.readInt()).nioBuffer();
            short headerVersion = header.apiKey().responseHeaderVersion(header.apiVersion());
            assertThat(ResponseHeader.parse(frame, headerVersion).correlationId())
                    .isEqualTo(header.correlationId());
            ApiMessage response = header.apiKey().messageType.newResponse();
            response.read(new ByteBufferAccessor(frame), header.apiVersion());
            assertThat(frame.remaining()).isZero();
            return (R) response;
        }

        boolean isReading() {
            settle();
            return channel.config().isAutoRead();
        }

        void close() {
            channel.close().syncUninterruptibly();
            settle();
        }
    }

    private final class View implements MetadataView {
        @Override
        public String clusterId() {
            return "cluster";
        }

        @Override
        public MetadataImage image() {
            Map<UUID, Topic> byId = topics.values().stream().collect(Collectors.toMap(Topic::id, topic -> topic));
            return new MetadataImage(
                    metadataEnd,
                    TreePMap.from(brokers),
                    HashTreePMap.from(byId),
                    TreePMap.from(topics),
                    ClusterSettings.NONE,
                    0);
        }

        @Override
        public int controllerId() {
            return 3;
        }

        @Override
        public Watch watch(Consumer<MetadataChange> watcher) {
            watchers.add(watcher);
            return () -> watchers.remove(watcher);
        }
    }
}
