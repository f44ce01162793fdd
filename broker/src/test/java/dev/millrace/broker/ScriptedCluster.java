package dev.millrace.broker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Registration;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.TopicSettings;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import dev.millrace.records.RecordCursor;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.PeerLinks;
import dev.millrace.runtime.sim.Machine;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.storage.DataFolder;
import dev.millrace.storage.JournaledStore;
import dev.millrace.storage.Log;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.Cleaner;
import dev.millrace.storage.cleaner.CleanerSettings;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.pcollections.HashTreePMap;
import org.pcollections.TreePMap;

/**
 * Three real brokers on simulated machines, with the test in the controller's place. One topic of three partitions and
 * an internal one of one, all in the same state.
 */
final class ScriptedCluster {
    static final UUID TOPIC = new UUID(1, 1);
    static final PartitionId FIRST = new PartitionId(TOPIC, 0);
    static final PartitionId SECOND = new PartitionId(TOPIC, 1);
    static final PartitionId THIRD = new PartitionId(TOPIC, 2);
    static final PartitionId INTERNAL = new PartitionId(new UUID(1, 2), 0);
    static final BrokerSettings SETTINGS = new BrokerSettings(2000, 20_000, 300_000);
    private static final CleanerSettings CLEANER = new CleanerSettings(true, 64 << 20, 64 << 10, 100);
    private static final List<Integer> ALL = List.of(1, 2, 3);

    /** A broker, with its own view of the metadata. */
    final class Member implements MetadataView, BrokerSession, InternalLogs.Observer {
        final Machine machine;
        final SimpleMeterRegistry meters = new SimpleMeterRegistry();
        final List<IsrProposal> proposals = new ArrayList<>();
        final List<LogEnd> logEnds = new ArrayList<>();
        final List<PartitionId> resignations = new ArrayList<>();
        final List<PartitionId> drained = new ArrayList<>();
        JournaledStore store;
        Cleaner cleaner;
        Broker broker;
        DiskHealth disk = DiskHealth.HEALTHY;
        long brokerEpoch;
        InternalLogs.Replica observed;
        long observedEnd;
        private final int nodeId;
        private MetadataImage image = MetadataImage.EMPTY;
        private Consumer<MetadataChange> watcher;

        Member(int nodeId) throws IOException {
            this.nodeId = nodeId;
            brokerEpoch = 100L + nodeId;
            machine = sim.addMachine("node" + nodeId);
            boot();
        }

        /** Starts a new run, which knows nothing until it is told. */
        void restart() throws IOException {
            machine.restart();
            brokerEpoch += 10;
            image = MetadataImage.EMPTY;
            boot();
        }

        private void boot() throws IOException {
            Loop loop = machine.loop();
            var folder = DataFolder.open(machine.disk(), Path.of("/data"), nodeId, loop::randomUuid);
            store = JournaledStore.open(
                    loop, machine.disk(), folder, new StoreSettings(256 << 10, 128 << 10, 64 << 10, 1000, 0), meters);
            cleaner = new Cleaner(loop, machine.disk(), store.cleanable(), CLEANER, meters);
            var peers = new PeerLinks(loop, machine.network(), nodeId);
            peers.listen(machine.address(1));
            broker = new Broker(nodeId, loop, peers, this, this, store, SETTINGS, meters, () -> {});
            broker.internalLogs().observe(TopicNames.OFFSETS, this);
        }

        Logs logs() {
            return broker.logs();
        }

        Log log() {
            return store.log(FIRST);
        }

        /** The members of its last proposal for the first partition; none if it has made none. */
        Set<Integer> proposedIsr() {
            return proposals.stream()
                    .filter(proposal -> proposal.partition().equals(FIRST))
                    .map(proposal -> proposal.brokerEpochs().keySet())
                    .reduce(Set.of(), (earlier, later) -> later);
        }

        long count(String meter, String... tags) {
            return (long)
                    meters.get("millrace.broker." + meter).tags(tags).counter().count();
        }

        private void learn(MetadataImage next) {
            var change = new MetadataChange(image, next, List.of(FIRST, SECOND, THIRD, INTERNAL), List.of());
            image = next;
            watcher.accept(change);
        }

        @Override
        public void changed(PartitionId partition, InternalLogs.Replica replica) {
            observed = replica;
            observedEnd = replica.highWatermark();
        }

        @Override
        public void gone(PartitionId partition) {
            observed = null;
        }

        @Override
        public String clusterId() {
            return "scripted";
        }

        @Override
        public MetadataImage image() {
            return image;
        }

        @Override
        public int controllerId() {
            return -1;
        }

        @Override
        public Watch watch(Consumer<MetadataChange> watcher) {
            this.watcher = watcher;
            return () -> {};
        }

        @Override
        public long brokerEpoch() {
            return brokerEpoch;
        }

        @Override
        public void proposeIsr(IsrProposal proposal) {
            proposals.add(proposal);
        }

        @Override
        public void reportLogEnd(LogEnd end) {
            logEnds.add(end);
        }

        @Override
        public void reportDisk(DiskHealth health) {
            disk = health;
        }

        @Override
        public void resign(PartitionId partition, int leaderEpoch) {
            resignations.add(partition);
        }

        @Override
        public void resignAsLastResort(PartitionId partition, int leaderEpoch) {
            resign(partition, leaderEpoch);
        }

        @Override
        public void catchUp(Consumer<Boolean> callback) {
            machine.loop().execute(() -> callback.accept(true));
        }

        @Override
        public void drained(PartitionId partition, int leaderEpoch) {
            drained.add(partition);
        }

        @Override
        public void stop(Runnable onStopped) {
            stopsAskedFor.add(nodeId);
        }
    }

    /** What a callback has been given so far. */
    final class Answer<T> implements Consumer<T> {
        private T value;

        @Override
        public void accept(T value) {
            assertThat(this.value).as("an earlier answer").isNull();
            this.value = value;
        }

        boolean hasCome() {
            return value != null;
        }

        T await() {
            sim.runUntil(this::hasCome, 60_000);
            return value;
        }
    }

    final Simulation sim = new Simulation(7);
    final List<Integer> stopsAskedFor = new ArrayList<>();
    private final Map<Integer, Member> members = new TreeMap<>();
    private final Set<Integer> fenced = new TreeSet<>();
    private TopicSettings settings;
    private PartitionState state = new PartitionState(ALL, ALL, List.of(), List.of(), 1, 0, 0);

    ScriptedCluster(Map<String, String> topicSettings) throws IOException {
        settings = new TopicSettings(topicSettings, Map.of(), Map.of());
        for (int nodeId : ALL) {
            members.put(nodeId, new Member(nodeId));
        }
        tell(1, 2, 3);
        sim.runFor(50);
    }

    Member node(int nodeId) {
        return members.get(nodeId);
    }

    /** Nobody knows until they are told. */
    ScriptedCluster elect(int leader, Integer... isr) {
        return change(leader, state.leaderEpoch() + 1, isr);
    }

    ScriptedCluster setIsr(Integer... isr) {
        return change(state.leader(), state.leaderEpoch(), isr);
    }

    ScriptedCluster keepEligible(Integer... eligible) {
        state = new PartitionState(
                ALL,
                state.isr(),
                List.of(eligible),
                List.of(),
                state.leader(),
                state.leaderEpoch(),
                state.partitionEpoch() + 1);
        return this;
    }

    ScriptedCluster fence(int nodeId) {
        fenced.add(nodeId);
        return this;
    }

    ScriptedCluster configure(Map<String, String> topicSettings) {
        settings = new TopicSettings(topicSettings, Map.of(), Map.of());
        return this;
    }

    ScriptedCluster nameSuccessor(int nodeId) {
        setIsr(state.isr().toArray(Integer[]::new));
        state = state.withSuccessor(nodeId);
        return this;
    }

    private ScriptedCluster change(int leader, int leaderEpoch, Integer... isr) {
        state = new PartitionState(
                ALL, List.of(isr), List.of(), List.of(), leader, leaderEpoch, state.partitionEpoch() + 1);
        return this;
    }

    void tell(int... nodeIds) {
        TreePMap<Integer, Registration> brokers = TreePMap.empty();
        for (Member member : members.values()) {
            var endpoints = new Endpoints(member.machine.address(1), member.machine.address(2), Map.of(), null);
            var standing = fenced.contains(member.nodeId) ? Registration.Standing.FENCED : Registration.Standing.ACTIVE;
            brokers = brokers.plus(
                    member.nodeId, new Registration(member.nodeId, member.brokerEpoch(), TOPIC, endpoints, standing));
        }
        var topic = new Topic(TOPIC, "orders", List.of(state, state, state), settings);
        var internal = new Topic(INTERNAL.topicId(), TopicNames.OFFSETS, List.of(state), settings);
        var image = new MetadataImage(
                        state.partitionEpoch() + 1L,
                        brokers,
                        HashTreePMap.singleton(TOPIC, topic),
                        TreePMap.singleton("orders", topic),
                        ClusterSettings.NONE,
                        0)
                .with(internal);
        for (int nodeId : nodeIds) {
            node(nodeId).learn(image);
        }
    }

    void isolate(int nodeId) {
        sim.isolate(node(nodeId).machine);
    }

    /** Isolates the node, and loses what was on its way to it. */
    void cutOff(int nodeId) {
        isolate(nodeId);
        ALL.stream()
                .filter(other -> other != nodeId)
                .forEach(other -> sim.resetConnections(node(nodeId).machine, node(other).machine));
    }

    <T> Answer<T> answer() {
        return new Answer<>();
    }

    Answer<AppendOutcome> append(int nodeId, String value) {
        return append(nodeId, FIRST, batch(value), Acks.ALL);
    }

    Answer<AppendOutcome> append(int nodeId, PartitionId partition, Batch batch, Acks acks) {
        Answer<AppendOutcome> answer = answer();
        node(nodeId).logs().append(partition, batch.bytes(), acks, 30_000, answer);
        return answer;
    }

    Result<Logs.FoundOffset> find(int nodeId, int leaderEpoch, long timeMs) {
        Answer<Result<Logs.FoundOffset>> answer = answer();
        node(nodeId).logs().findOffset(FIRST, leaderEpoch, timeMs, answer);
        return answer.await();
    }

    Answer<Result<Long>> deleteBefore(int nodeId, long offset) {
        Answer<Result<Long>> answer = answer();
        node(nodeId).logs().deleteBefore(FIRST, Logs.ANY_LEADER_EPOCH, offset, 10_000, answer);
        return answer;
    }

    /** Where the three replicas of the first partition start. */
    List<Long> starts() {
        return members.values().stream().map(member -> member.log().start()).toList();
    }

    Answer<List<Fetched>> poll(Subscription subscription, int minBytes, int maxBytes, long maxWaitMs) {
        Answer<List<Fetched>> answer = answer();
        subscription.poll(minBytes, maxBytes, maxWaitMs, answer);
        return answer;
    }

    /** All that a consumer of the first partition gets from this node. */
    List<String> read(int nodeId) {
        return read(nodeId, ScriptedCluster::value);
    }

    /** The same, as {@code key=value}. */
    List<String> readEntries(int nodeId) {
        return read(nodeId, record -> text(record.copyKey()) + "=" + value(record));
    }

    private List<String> read(int nodeId, Function<RecordCursor, String> shown) {
        List<String> values = new ArrayList<>();
        try (Subscription subscription = node(nodeId).logs().subscribe()) {
            for (long offset = node(nodeId).log().start(); ; ) {
                subscription.seek(FIRST, Logs.ANY_LEADER_EPOCH, offset, 1 << 20);
                List<Fetched> news = poll(subscription, 0, 1 << 20, 0).await();
                if (news.isEmpty() || !news.get(0).batches().isReadable()) {
                    return values;
                }
                offset = news.get(0).nextOffset();
                values.addAll(show(news.get(0), shown));
            }
        }
    }

    static Batch batch(String value) {
        return new BatchBuilder()
                .append(1000, null, value.getBytes(StandardCharsets.UTF_8))
                .build(Codec.NONE);
    }

    /** Releases the batches. */
    static List<String> values(Fetched fetched) {
        return show(fetched, ScriptedCluster::value);
    }

    private static List<String> show(Fetched fetched, Function<RecordCursor, String> shown) {
        List<String> values = new ArrayList<>();
        ByteBuffer bytes = fetched.batches().nioBuffer();
        for (int position = 0; position < bytes.limit(); position += Batch.sizeAt(bytes, position)) {
            for (var records = new RecordCursor(Batch.at(bytes, position)); records.next(); ) {
                values.add(shown.apply(records));
            }
        }
        fetched.batches().release();
        return values;
    }

    private static String value(RecordCursor record) {
        return text(record.copyValue());
    }

    private static String text(byte[] bytes) {
        return bytes == null ? "null" : new String(bytes, StandardCharsets.UTF_8);
    }

    static AppendOutcome doneAt(long offset) {
        return new AppendOutcome.Done(offset, 0, -1);
    }

    static ErrorCode refusal(AppendOutcome outcome) {
        return ((AppendOutcome.Refused) outcome).failure().code();
    }

    static ErrorCode doubt(AppendOutcome outcome) {
        return ((AppendOutcome.Unknown) outcome).failure().code();
    }
}
