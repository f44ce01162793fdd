package dev.millrace.metadata.controller;

import com.google.protobuf.ByteString;
import dev.millrace.metadata.Endpoints;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.controller.LogReport.Tip;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.Address;
import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.ElectionReason;
import dev.millrace.proto.metadata.MetadataRecord;
import dev.millrace.proto.metadata.PartitionChanged;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.peer.AssignedReplicas;
import dev.millrace.proto.peer.ChangeIsrs;
import dev.millrace.proto.peer.IsrChange;
import dev.millrace.proto.peer.LeaderlessLogEnd;
import dev.millrace.proto.peer.RegisterBroker;
import dev.millrace.proto.peer.ReportLogEnds;
import dev.millrace.proto.peer.TopicCall;
import dev.millrace.proto.peer.TopicToAlter;
import dev.millrace.proto.peer.TopicToCreate;
import dev.millrace.proto.peer.TopicToGrow;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;

/** The controller's decisions, one after another, with no quorum. */
final class Story {
    final List<ByteString> entries = new ArrayList<>();
    final List<PartitionChanged> elections = new ArrayList<>();
    ClusterState state = ClusterState.EMPTY;

    private long nowMs;
    private final LogReports reports = new LogReports(() -> nowMs);
    private final LeaderDecisions leaders = new LeaderDecisions(reports);
    private final SettingDecisions settings = new SettingDecisions(leaders);
    private final BrokerDecisions brokers = new BrokerDecisions(leaders, settings);
    private final TopicDecisions topics = new TopicDecisions(Set.of(), settings);
    private long lastId;

    /** Brokers 1 to {@code count}, all active. */
    Story(int count) {
        for (int nodeId = 1; nodeId <= count; nodeId++) {
            register(nodeId, run(newId(), true), false);
            activate(nodeId);
        }
    }

    UUID newId() {
        return new UUID(7, ++lastId);
    }

    RegisterBroker run(UUID storageId, boolean stoppedCleanly) {
        Address address = new Address("host", 1);
        Endpoints endpoints =
                new Endpoints(address, address, Map.of("PLAINTEXT", address), lastId % 2 == 0 ? "a" : null);
        return RegisterBroker.newBuilder()
                .setRun(Protos.encode(newId(), storageId, endpoints))
                .setStoppedCleanly(stoppedCleanly)
                .build();
    }

    Result<Long> register(int nodeId, RegisterBroker run, boolean leaseIsLive) {
        return decide(draft -> brokers.register(draft, nodeId, run, leaseIsLive));
    }

    void restartCleanly(int nodeId) {
        comeBack(nodeId, state.image().broker(nodeId).storageId(), true);
    }

    void restartAfterCrash(int nodeId) {
        comeBack(nodeId, state.image().broker(nodeId).storageId(), false);
    }

    void restartWiped(int nodeId) {
        comeBack(nodeId, newId(), true);
    }

    void activate(int nodeId) {
        act(draft -> brokers.activate(draft, nodeId));
    }

    void beginStop(int nodeId) {
        act(draft -> brokers.beginStop(draft, nodeId));
    }

    void fence(int... nodeIds) {
        for (int nodeId : nodeIds) {
            act(draft -> brokers.fence(draft, nodeId));
        }
    }

    void restartDamaged(int nodeId, LostLogs lost) {
        RegisterBroker.Builder run = run(state.image().broker(nodeId).storageId(), false).toBuilder();
        lost.ids().forEach(id -> run.addLostLogs(id.toProto()));
        register(nodeId, run.setLostAllLogs(lost.all()).build(), false);
        activate(nodeId);
    }

    void disk(DiskHealth health, int... nodeIds) {
        for (int nodeId : nodeIds) {
            act(draft -> brokers.changeDisk(draft, nodeId, health));
        }
    }

    void review(PartitionId id) {
        act(draft -> leaders.review(draft, id));
    }

    void resign(PartitionId id) {
        act(draft -> leaders.resign(draft, id));
    }

    void demandLeader(PartitionId id) {
        act(draft -> leaders.demandLeader(draft, id));
    }

    void beginHandOver(PartitionId id) {
        act(draft -> leaders.beginHandOver(draft, id));
    }

    void endHandOver(PartitionId id) {
        act(draft -> leaders.endHandOver(draft, id));
    }

    /** Those in the file of a node that is only a controller. */
    void setDefaults(Map<String, String> defaults) {
        act(draft -> settings.takeFile(draft, 0, defaults));
    }

    void setLiveDefault(String name, String value) {
        call(newCall().setAlterCluster(Protos.encode(new SettingChanges(Map.of(name, value), List.of(), false))));
    }

    Result<TopicOutcome> alter(PartitionId id, String name, String value) {
        return alter(state.image().topic(id.topicId()).name(), name, value);
    }

    Result<TopicOutcome> alter(String topic, String name, String value) {
        return call(newCall()
                .setAlter(TopicToAlter.newBuilder()
                        .setName(topic)
                        .setEdits(Protos.encode(new SettingChanges(Map.of(name, value), List.of(), false)))));
    }

    static TopicToCreate.Builder topic(String name, int partitions, int replicationFactor) {
        return TopicToCreate.newBuilder()
                .setName(name)
                .setPartitions(partitions)
                .setReplicationFactor(replicationFactor);
    }

    static TopicToCreate.Builder assigned(String name, List<List<Integer>> assignment) {
        TopicToCreate.Builder topic = topic(name, NewTopic.DEFAULT, NewTopic.DEFAULT);
        assignment.forEach(
                replicas -> topic.addAssignment(AssignedReplicas.newBuilder().addAllNodeIds(replicas)));
        return topic;
    }

    Result<TopicOutcome> create(TopicToCreate.Builder topic) {
        return call(newCall().setCreate(topic));
    }

    /** A new topic's only partition. */
    PartitionId partitionOn(List<Integer> replicas, Map<String, String> settings) {
        TopicOutcome topic = create(assigned("t" + lastId, List.of(replicas)).putAllSettings(settings))
                .value();
        return new PartitionId(Protos.decode(topic.getTopicId()), 0);
    }

    Result<TopicOutcome> grow(String name, int total) {
        return call(newCall().setGrow(TopicToGrow.newBuilder().setName(name).setTotal(total)));
    }

    Result<TopicOutcome> delete(String name) {
        return call(newCall().setDeleteName(name));
    }

    TopicCall.Builder newCall() {
        return TopicCall.newBuilder().setCallId(Protos.encode(newId()));
    }

    Result<TopicOutcome> call(TopicCall.Builder call) {
        return decide(draft -> topics.decide(draft, call.build()));
    }

    /** What the leader would propose now; it can be sent later. */
    Proposal proposal(PartitionId id, List<Integer> isr) {
        PartitionState partition = partition(id);
        IsrChange.Builder change = IsrChange.newBuilder()
                .setPartition(id.toProto())
                .setLeaderEpoch(partition.leaderEpoch())
                .setPartitionEpoch(partition.partitionEpoch());
        isr.forEach(nodeId -> change.putBrokerEpochs(nodeId, brokerEpoch(nodeId)));
        int leader = partition.leader();
        return new Proposal(
                leader,
                ChangeIsrs.newBuilder()
                        .setBrokerEpoch(brokerEpoch(leader))
                        .addChanges(change)
                        .build());
    }

    record Proposal(int sender, ChangeIsrs request) {}

    /** Answers with the refusal, if there is one. */
    Optional<ErrorCode> send(Proposal proposal) {
        return decide(draft -> new IsrDecisions(leaders).change(draft, proposal.sender(), proposal.request()))
                .getFailuresMap()
                .values()
                .stream()
                .map(failure -> Failure.of(failure).code())
                .findFirst();
    }

    void report(PartitionId id, int nodeId, int lastLeaderEpoch, long end) {
        report(id, nodeId, new Tip(lastLeaderEpoch, end), new Tip(-1, 0));
    }

    void report(PartitionId id, int nodeId, Tip tip, Tip committed) {
        report(id, nodeId, tip, committed, 0);
    }

    void report(PartitionId id, int nodeId, Tip tip, Tip committed, long start) {
        ReportLogEnds request = ReportLogEnds.newBuilder()
                .setBrokerEpoch(brokerEpoch(nodeId))
                .addEnds(LeaderlessLogEnd.newBuilder()
                        .setPartition(id.toProto())
                        .setLeaderEpoch(partition(id).leaderEpoch())
                        .setLastLeaderEpoch(tip.lastLeaderEpoch())
                        .setStart(start)
                        .setEnd(tip.end())
                        .setCommittedLeaderEpoch(committed.lastLeaderEpoch())
                        .setHighWatermark(committed.end()))
                .build();
        reports.add(state, nodeId, request);
        act(draft -> leaders.review(draft, id));
    }

    void pass(long ms) {
        nowMs += ms;
        act(draft -> state.index().watchlists().offline().forEach(id -> leaders.review(draft, id)));
    }

    void stopWaitingForReports() {
        pass(LogComparison.SECOND_WITNESS_WAIT_MS);
    }

    PartitionChanged lastElection() {
        return elections.get(elections.size() - 1);
    }

    PartitionState partition(PartitionId id) {
        return state.image().partition(id);
    }

    /** The partition in brief, such as {@code "leader 1, isr [1], eligible [2]"}. */
    String show(PartitionId id) {
        PartitionState p = partition(id);
        return (p.leader() == PartitionState.NO_LEADER ? "no leader" : "leader " + p.leader())
                + (p.isr().isEmpty() ? "" : ", isr " + p.isr())
                + (p.eligible().isEmpty() ? "" : ", eligible " + p.eligible())
                + (p.doubtful().isEmpty() ? "" : ", doubtful " + p.doubtful());
    }

    private long brokerEpoch(int nodeId) {
        return state.image().broker(nodeId).brokerEpoch();
    }

    private void comeBack(int nodeId, UUID storageId, boolean stoppedCleanly) {
        register(nodeId, run(storageId, stoppedCleanly), false);
        activate(nodeId);
    }

    private void act(Consumer<Draft> decision) {
        decide(draft -> {
            decision.accept(draft);
            return draft;
        });
    }

    private <T> T decide(Function<Draft, T> decision) {
        Draft draft = new Draft(state);
        T reply = decision.apply(draft);
        if (!draft.records().isEmpty()) {
            draft.entries().forEach(entry -> entries.add(Records.pack(entry)));
            draft.records().stream()
                    .map(MetadataRecord::getPartitionChanged)
                    .filter(change -> change.getElection() != ElectionReason.ELECTION_REASON_UNSPECIFIED)
                    .forEach(elections::add);
            state = draft.state();
        }
        return reply;
    }
}
