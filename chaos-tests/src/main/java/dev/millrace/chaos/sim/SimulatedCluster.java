package dev.millrace.chaos.sim;

import dev.millrace.chaos.history.History;
import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.CreatedTopic;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.runtime.sim.Simulation;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A cluster in virtual time. Calls that wait run the simulation meanwhile, and fail if the wait is too long. */
public final class SimulatedCluster {
    /** Far more than anything should take in a healthy cluster. */
    static final long PATIENCE_MS = 30_000;

    private static final long LOOK_PERIOD_MS = 5;

    private final Simulation simulation;
    private final Shape shape;
    private final Map<Integer, SimulatedNode> nodes = new TreeMap<>();
    private final List<SimulatedNode> brokers;
    private boolean supervised;
    private final Tally tally = new Tally();
    private final Ledger ledger;
    private final ClockErrors clocks;
    private final Safety safety;
    private final Set<String> uncleanTopics = new HashSet<>();
    private MetadataImage newestImage = MetadataImage.EMPTY;

    /** Starts every node on an empty disk, and waits until all are ready. */
    public SimulatedCluster(Simulation simulation, Shape shape) {
        this.simulation = simulation;
        this.shape = shape;
        Stream.concat(shape.voters().stream(), shape.brokers().stream())
                .distinct()
                .forEach(id -> nodes.put(id, new SimulatedNode(simulation, shape, id, tally::addPathsIn)));
        this.brokers = shape.brokers().stream().map(this::node).toList();
        this.clocks = new ClockErrors(simulation);
        this.safety = new Safety(nodes.values(), this::lostByUncleanElection, this::readClocks);
        this.ledger = new Ledger(simulation, safety::watch);
        healAndSettle();
    }

    public Simulation simulation() {
        return simulation;
    }

    public Shape shape() {
        return shape;
    }

    public History history() {
        return ledger.history();
    }

    Ledger ledger() {
        return ledger;
    }

    ClockErrors clocks() {
        return clocks;
    }

    private void readClocks(SimulatedNode node) {
        if (node.isBroker()) {
            ledger.allowClockErrors(clocks, node);
        }
    }

    Tally tally() {
        return tally;
    }

    /** Without this, an unclean election in the topic fails the run. After one, that partition may lose records. */
    public void allowUncleanElections(String topic) {
        uncleanTopics.add(topic);
    }

    /** For a story that goes beyond the guarantees: from now on, the partition may lose committed records. */
    public void allowLoss(PartitionId partition) {
        ledger.allowLoss(partition);
    }

    private void lostByUncleanElection(Topic topic, PartitionId partition) {
        if (!uncleanTopics.contains(topic.name())) {
            throw new AssertionError("an unclean election in " + partition + " that nobody allowed: " + topic);
        }
        allowLoss(partition);
    }

    public SimulatedNode node(int id) {
        return Objects.requireNonNull(nodes.get(id), () -> "there is no node " + id);
    }

    public Collection<SimulatedNode> nodes() {
        return nodes.values();
    }

    public List<SimulatedNode> brokers() {
        return brokers;
    }

    /** The newest metadata that a broker has been seen to hold. */
    public MetadataImage image() {
        for (SimulatedNode node : brokers) {
            if (node.isUp() && node.node().metadata().image().end() > newestImage.end()) {
                newestImage = node.node().metadata().image();
            }
        }
        return newestImage;
    }

    /** The newest metadata that any node has ever applied, even for a moment. */
    MetadataImage committedImage() {
        return safety.newestImage();
    }

    public PartitionState state(PartitionId partition) {
        return Objects.requireNonNull(image().partition(partition), () -> "there is no partition " + partition);
    }

    public SimulatedNode leader(PartitionId partition) {
        return node(state(partition).leader());
    }

    /** A node that takes itself for the active controller. */
    public Optional<SimulatedNode> controller() {
        return nodes().stream().filter(SimulatedNode::isController).findFirst();
    }

    /** Any broker that a client could connect to now. */
    Optional<SimulatedNode> anyBroker() {
        List<SimulatedNode> open = brokers.stream().filter(SimulatedNode::isUp).toList();
        return open.isEmpty()
                ? Optional.empty()
                : Optional.of(open.get(simulation.random().nextInt(open.size())));
    }

    /** Runs the task on the loop of some broker, if that one has opened its ports to clients. */
    void onAnyServingBroker(Consumer<Service> task) {
        anyBroker()
                .filter(SimulatedNode::hasJoined)
                .map(SimulatedNode::service)
                .ifPresent(service -> service.loop().execute(() -> task.accept(service)));
    }

    /** Creates a topic, and returns its partitions. */
    public List<PartitionId> createTopic(NewTopic topic) {
        CreatedTopic created = administer((admin, answer) -> admin.createTopic(topic, false, PATIENCE_MS, answer));
        return Stream.iterate(0, index -> index + 1)
                .limit(created.partitions())
                .map(index -> new PartitionId(created.id(), index))
                .toList();
    }

    public void alterTopic(String name, Map<String, String> settings) {
        var changes = new SettingChanges(settings, Set.of(), false);
        this.<UUID>administer((admin, answer) -> admin.alterTopic(name, changes, false, PATIENCE_MS, answer));
    }

    public void deleteTopic(String name) {
        UUID id = administer((admin, answer) -> admin.deleteTopic(name, PATIENCE_MS, answer));
        ledger.forget(id);
    }

    private <T> T administer(BiConsumer<ClusterAdmin, Consumer<Result<T>>> call) {
        SimulatedNode node = anyBroker().orElseThrow();
        return this.<Result<T>>ask(node, answer -> call.accept(node.service().admin(), answer))
                .value();
    }

    /** Makes the call on the node's loop, and waits for its answer. */
    public <T> T ask(SimulatedNode node, Consumer<Consumer<T>> call) {
        List<T> answers = new ArrayList<>();
        node.machine().loop().execute(() -> call.accept(answers::add));
        simulation.runUntil(() -> !answers.isEmpty(), 2 * PATIENCE_MS);
        return answers.get(0);
    }

    /** A batch with no producer id, to be sent once, so that a refusal is final. */
    Write newWrite(PartitionId partition, int recordCount, int bodyBytes) {
        Ledger.Account account = ledger.account(partition);
        return new Write(account, account.loneWrites, recordCount, bodyBytes);
    }

    /** Sends one new batch to this node's own logs, once, with {@code acks=all}. It does not wait. */
    public Write send(SimulatedNode node, PartitionId partition) {
        Write write = newWrite(partition, 1, 100);
        Connection.direct(node).append(write, PATIENCE_MS, outcome -> {});
        return write;
    }

    /** As {@link #send} to the partition's leader, but it returns at the very moment of the answer. */
    public Write produce(PartitionId partition) {
        await("the leader to know that it leads", () -> leads(leader(partition), partition));
        Write write = send(leader(partition), partition);
        simulation.runUntil(() -> write.lastOutcome().isPresent(), 2 * PATIENCE_MS);
        return write;
    }

    /** Whether the node takes itself for the partition's leader, rightly or not. */
    boolean leads(SimulatedNode node, PartitionId partition) {
        PartitionState state = node.node().metadata().image().partition(partition);
        return state != null && state.leader() == node.id();
    }

    /** Waits until the partition has a leader other than this one, and returns it. */
    public SimulatedNode awaitSuccessor(SimulatedNode former, PartitionId partition) {
        await("a successor to " + former, () -> {
            int leader = state(partition).leader();
            return leader != PartitionState.NO_LEADER && leader != former.id() && leads(node(leader), partition);
        });
        return leader(partition);
    }

    /** Runs until the condition holds. If it never does, the error describes the cluster. */
    public void await(String what, BooleanSupplier condition) {
        await(what, LOOK_PERIOD_MS, condition);
    }

    /** For a condition that is dear to look at. */
    void await(String what, long lookPeriodMs, BooleanSupplier condition) {
        for (long waitedMs = 0; !condition.getAsBoolean(); waitedMs += lookPeriodMs) {
            if (waitedMs >= PATIENCE_MS) {
                throw new AssertionError("waited " + PATIENCE_MS + " ms in vain for " + what + "\n" + this);
            }
            if (supervised) {
                reviveAll();
            }
            simulation.runFor(lookPeriodMs);
        }
    }

    /** Runs steps whose waits restart the nodes that fail: damage can come to light long after it was done. */
    void underSupervision(Runnable steps) {
        supervised = true;
        steps.run();
        supervised = false;
    }

    private void reviveAll() {
        nodes().stream().filter(SimulatedNode::needsRestart).forEach(SimulatedNode::revive);
    }

    /** Ends all partitions, starts what is down, and waits until every node and voter is whole and every ISR is full. */
    public void healAndSettle() {
        simulation.heal();
        await("all nodes to be ready, with the same metadata and full ISRs", () -> {
            reviveAll();
            return isSettled();
        });
    }

    boolean isSettled() {
        return nodes().stream().allMatch(SimulatedNode::isReady)
                && brokers.stream().allMatch(this::isCurrent)
                && image().topic(TopicNames.OFFSETS) != null
                && areIsrsFull()
                && controller().filter(this::areVotersWhole).isPresent();
    }

    /** Each votes with the data folder that it has now, and holds all that is committed. */
    private boolean areVotersWhole(SimulatedNode controller) {
        QuorumStatus quorum = controller.node().quorumStatus();
        return quorum.voters().size() == shape.voters().size()
                && quorum.voters().stream()
                        .allMatch(voter -> voter.end() >= quorum.committedEnd()
                                && voter.storageId()
                                        .equals(node(voter.nodeId()).node().voterId()));
    }

    private boolean isCurrent(SimulatedNode node) {
        return node.node().metadata().image().end() == image().end()
                && node.diskHealth() == DiskHealth.HEALTHY
                && Objects.requireNonNull(image().broker(node.id())).isLive();
    }

    private boolean areIsrsFull() {
        return image().topics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .allMatch(state -> state.leader() != PartitionState.NO_LEADER
                        && state.isr().size() == state.replicas().size());
    }

    /** Heals the cluster and checks every guarantee against the history. It leaves the nodes switched off. */
    public void verify() {
        new Audit(this).run();
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder("seed " + simulation.seed() + " at " + simulation.nowMs() + " ms");
        for (SimulatedNode node : nodes()) {
            text.append("\n  ").append(node).append(node.isReady() ? " ready" : node.isUp() ? " not ready" : " down");
            if (node.isUp() && node.isBroker()) {
                var view = node.node().metadata();
                text.append(", metadata to ").append(view.image().end());
                text.append(", controller ").append(view.controllerId());
                text.append(", disk ").append(node.diskHealth());
            }
            node.machine()
                    .stopCause()
                    .ifPresent(cause -> text.append(", stopped by ").append(cause));
        }
        controller().ifPresent(node -> text.append("\n  ").append(node.node().quorumStatus()));
        image().brokers().values().forEach(broker -> text.append("\n  ").append(broker));
        image().topics()
                .forEach(topic -> text.append("\n  ").append(topic.name()).append(topic.partitions()));
        return text.toString();
    }
}
