package dev.millrace.metadata.controller;

import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.metadata.TopicNames;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.settings.Settings;
import dev.millrace.metadata.state.ClusterState;
import dev.millrace.metadata.state.Protos;
import dev.millrace.metadata.state.Records;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.peer.TopicCall;
import dev.millrace.proto.peer.TopicToCreate;
import dev.millrace.proto.peer.TopicToGrow;
import dev.millrace.runtime.Text;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** Creating, growing, altering and deleting topics. A refused call adds nothing to its draft. */
final class TopicDecisions {
    private final Set<Integer> expectedBrokers;
    private final SettingDecisions alterations;

    /** The expected brokers count towards the default replication factor even before they register. */
    TopicDecisions(Set<Integer> expectedBrokers, SettingDecisions alterations) {
        this.alterations = alterations;
        this.expectedBrokers = expectedBrokers;
    }

    /** Carries a call out, unless it has been already: then it has the same outcome again. */
    Result<TopicOutcome> decide(Draft draft, TopicCall call) {
        UUID callId = Protos.decode(call.getCallId());
        TopicOutcome earlier = draft.state().calls().outcome(callId);
        if (earlier != null) {
            return Result.ok(earlier);
        }
        Result<TopicOutcome> outcome = switch (call.getKindCase()) {
            case CREATE -> create(draft, callId, call.getCreate());
            case GROW -> named(draft, call.getGrow().getName()).flatMap(t -> grow(draft, t, call.getGrow()));
            case DELETE_NAME -> named(draft, call.getDeleteName()).flatMap(topic -> delete(draft, topic));
            case DELETE_ID -> withId(draft, Protos.decode(call.getDeleteId())).flatMap(t -> delete(draft, t));
            case ALTER ->
                named(draft, call.getAlter().getName())
                        .flatMap(topic -> alterations.alterTopic(
                                draft, topic, Protos.decode(call.getAlter().getEdits())))
                        .map(TopicDecisions::outcome);
            case ALTER_CLUSTER ->
                alterations
                        .alterCluster(draft, Protos.decode(call.getAlterCluster()), brokerCount(draft.state()))
                        .map(altered -> TopicOutcome.getDefaultInstance());
            case ALTER_BROKER ->
                alterations
                        .alterBroker(
                                draft,
                                call.getAlterBroker().getNodeId(),
                                Protos.decode(call.getAlterBroker().getEdits()))
                        .map(altered -> TopicOutcome.getDefaultInstance());
            case KIND_NOT_SET ->
                ErrorCode.INVALID_REQUEST
                        .because("The controller does not know this call")
                        .asResult();
        };
        if (outcome.isOk()) {
            draft.add(Records.callAnswered(callId, outcome.value()));
        }
        return outcome;
    }

    int unregisteredBrokers(ClusterState state) {
        return (int) expectedBrokers.stream()
                .filter(id -> state.image().broker(id) == null)
                .count();
    }

    private int brokerCount(ClusterState state) {
        return state.image().brokers().size() + unregisteredBrokers(state);
    }

    private Result<TopicOutcome> create(Draft draft, UUID id, TopicToCreate request) {
        Topic made = draft.image().topic(id);
        if (made != null) {
            return Result.ok(outcome(made));
        }
        ClusterState state = draft.state();
        Optional<Failure> fault = TopicNames.check(request.getName())
                .or(() -> checkNotInternal(request.getName(), "the cluster creates it by itself"))
                .or(() -> checkUnused(state, request.getName()))
                .or(() -> checkCountsOrAssignment(request));
        if (fault.isPresent()) {
            return fault.get().asResult();
        }
        int replicationFactor = replicationFactor(state, request);
        return Holder.TOPIC
                .validate(request.getSettingsMap())
                .flatMap(given -> new Assignments(state, List.of())
                        .upTo(partitions(state, request), replicationFactor, request.getAssignmentList())
                        .flatMap(assignment -> create(draft, id, request.getName(), given, assignment)));
    }

    static Result<TopicOutcome> create(
            Draft draft, UUID id, String name, Map<String, String> given, List<List<Integer>> assignment) {
        Optional<Failure> fault = SettingRules.checkTopic(
                draft.image().settings().ofTopic(name, given), assignment.get(0).size());
        if (fault.isPresent()) {
            return fault.get().asResult();
        }
        draft.add(Records.topicCreated(id, name, given));
        return withId(draft, id).flatMap(topic -> addPartitions(draft, topic, assignment));
    }

    private static Result<TopicOutcome> grow(Draft draft, Topic topic, TopicToGrow request) {
        Optional<Failure> fault =
                checkNotInternal(topic.name(), "its partition count decides where each group lives, and cannot change");
        if (fault.isPresent()) {
            return fault.get().asResult();
        }
        return new Assignments(draft.state(), topic.partitions())
                .upTo(request.getTotal(), outcome(topic).getReplicationFactor(), request.getAssignmentList())
                .flatMap(assignment -> addPartitions(draft, topic, assignment));
    }

    private static Result<TopicOutcome> delete(Draft draft, Topic topic) {
        Optional<Failure> fault =
                checkNotInternal(topic.name(), "it holds every group's offsets; delete groups instead");
        if (fault.isPresent()) {
            return fault.get().asResult();
        }
        draft.add(Records.topicDeleted(topic.id()));
        return Result.ok(outcome(topic));
    }

    private static Result<TopicOutcome> addPartitions(Draft draft, Topic topic, List<List<Integer>> assignment) {
        ClusterState state = draft.state();
        List<PartitionState> partitions = assignment.stream()
                .map(replicas -> newPartition(state, topic, replicas))
                .toList();
        draft.add(Records.partitionsAdded(topic.id(), partitions));
        return withId(draft, topic.id()).map(TopicDecisions::outcome);
    }

    /** Every replica of an empty log is complete, so those that are not active start as if they had just left. */
    private static PartitionState newPartition(ClusterState state, Topic topic, List<Integer> replicas) {
        List<Integer> active = replicas.stream().filter(state::isActive).toList();
        int leader = Collections.min(active, Comparator.comparing(state::disk));
        int minIsr = topic.settings().minInSyncReplicas(replicas.size());
        PartitionState whole = new PartitionState(replicas, replicas, List.of(), List.of(), leader, 0, 0);
        return ReplicaSets.withHealthyIsr(ReplicaSets.withIsr(whole, active, minIsr), state::isHealthy, minIsr);
    }

    private int partitions(ClusterState state, TopicToCreate request) {
        if (request.getAssignmentCount() > 0) {
            return request.getAssignmentCount();
        }
        return request.getPartitions() == NewTopic.DEFAULT
                ? state.image()
                        .settings()
                        .agreed(Settings.DEFAULT_PARTITIONS)
                        .orElseGet(Settings.DEFAULT_PARTITIONS::byDefault)
                : request.getPartitions();
    }

    private int replicationFactor(ClusterState state, TopicToCreate request) {
        if (request.getAssignmentCount() > 0) {
            return request.getAssignment(0).getNodeIdsCount();
        }
        if (request.getReplicationFactor() != NewTopic.DEFAULT) {
            return request.getReplicationFactor();
        }
        return state.image()
                .settings()
                .agreed(Settings.DEFAULT_REPLICAS)
                .orElseGet(() -> NewTopic.usualReplicationFactor(brokerCount(state)));
    }

    private static Optional<Failure> checkNotInternal(String name, String reason) {
        return TopicNames.isInternal(name)
                ? Optional.of(ErrorCode.INVALID_REQUEST.because("Topic '" + name + "' is internal: " + reason))
                : Optional.empty();
    }

    private static Optional<Failure> checkUnused(ClusterState state, String name) {
        return Optional.ofNullable(state.index().nameLike(name))
                .map(used -> used.equals(name)
                        ? ErrorCode.TOPIC_EXISTS.because("Topic '" + name + "' already exists.")
                        : ErrorCode.INVALID_TOPIC_NAME.because("Topic '" + name + "' collides with topic '" + used
                                + "': names must differ by more than '.' for '_'"));
    }

    private static Optional<Failure> checkCountsOrAssignment(TopicToCreate request) {
        boolean hasCounts =
                request.getPartitions() != NewTopic.DEFAULT || request.getReplicationFactor() != NewTopic.DEFAULT;
        return hasCounts && request.getAssignmentCount() > 0
                ? Optional.of(ErrorCode.INVALID_REQUEST.because(
                        "Give either an assignment, or a partition count and a replication factor, but not both"))
                : Optional.empty();
    }

    private static Result<Topic> named(Draft draft, String name) {
        Topic topic = draft.image().topic(name);
        return topic == null ? unknown(Text.quote(name)) : Result.ok(topic);
    }

    private static Result<Topic> withId(Draft draft, UUID id) {
        Topic topic = draft.image().topic(id);
        return topic == null ? unknown("with id " + id) : Result.ok(topic);
    }

    private static Result<Topic> unknown(String which) {
        return ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                .because("There is no topic " + which)
                .asResult();
    }

    private static TopicOutcome outcome(Topic topic) {
        return TopicOutcome.newBuilder()
                .setTopicId(Protos.encode(topic.id()))
                .setName(topic.name())
                .setPartitions(topic.partitions().size())
                .setReplicationFactor(topic.partitions().get(0).replicas().size())
                .build();
    }
}
