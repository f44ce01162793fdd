package dev.millrace.metadata.session;

import dev.millrace.metadata.ClusterAdmin;
import dev.millrace.metadata.ClusterLimits;
import dev.millrace.metadata.CreatedTopic;
import dev.millrace.metadata.ElectionKind;
import dev.millrace.metadata.MetadataView;
import dev.millrace.metadata.NewTopic;
import dev.millrace.metadata.SettingChanges;
import dev.millrace.metadata.settings.ClusterSettings;
import dev.millrace.metadata.settings.Holder;
import dev.millrace.metadata.state.Protos;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.proto.metadata.TopicOutcome;
import dev.millrace.proto.peer.AssignedReplicas;
import dev.millrace.proto.peer.BrokerToAlter;
import dev.millrace.proto.peer.ControlReply;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.ElectLeaders;
import dev.millrace.proto.peer.ElectionOutcome;
import dev.millrace.proto.peer.SettingEdits;
import dev.millrace.proto.peer.TopicCall;
import dev.millrace.proto.peer.TopicToAlter;
import dev.millrace.proto.peer.TopicToCreate;
import dev.millrace.proto.peer.TopicToGrow;
import dev.millrace.raft.QuorumStatus;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Admin calls as requests to the controller, each with a deadline. */
public final class RemoteAdmin implements ClusterAdmin {
    private static final int WAITING_MAX = 4096;
    private static final int REQUEST_BYTES_MAX = 16 << 20;

    private final Loop loop;
    private final ControllerChannel channel;
    private final MetadataView view;
    private final ProducerIds producerIds;
    private int waiting;

    public RemoteAdmin(Loop loop, ControllerChannel channel, MetadataView view) {
        this.loop = loop;
        this.channel = channel;
        this.view = view;
        producerIds = new ProducerIds(channel);
    }

    /** Fetches the first block now, so that the first producer does not wait for it. */
    public void expectProducers() {
        producerIds.fetchAhead();
    }

    @Override
    public void createTopic(
            NewTopic topic, boolean validateOnly, long timeoutMs, Consumer<Result<CreatedTopic>> callback) {
        Result<Map<String, String>> settings = Holder.TOPIC.validate(topic.settings());
        if (!settings.isOk()) {
            refuse(settings.failure(), callback);
            return;
        }
        TopicToCreate.Builder create = TopicToCreate.newBuilder()
                .setName(topic.name())
                .setPartitions(topic.partitions())
                .setReplicationFactor(topic.replicationFactor())
                .addAllAssignment(encode(topic.assignment()))
                .putAllSettings(settings.value());
        change(
                TopicCall.newBuilder().setCreate(create).setValidateOnly(validateOnly),
                timeoutMs,
                made -> new CreatedTopic(
                        id(made),
                        made.getPartitions(),
                        made.getReplicationFactor(),
                        view.image().settings().ofTopic(topic.name(), settings.value())),
                callback);
    }

    @Override
    public void deleteTopic(String name, long timeoutMs, Consumer<Result<UUID>> callback) {
        change(TopicCall.newBuilder().setDeleteName(name), timeoutMs, RemoteAdmin::id, callback);
    }

    @Override
    public void deleteTopic(UUID id, long timeoutMs, Consumer<Result<String>> callback) {
        change(TopicCall.newBuilder().setDeleteId(Protos.encode(id)), timeoutMs, TopicOutcome::getName, callback);
    }

    @Override
    public void growTopic(
            String name,
            int total,
            List<List<Integer>> assignment,
            boolean validateOnly,
            long timeoutMs,
            Consumer<Result<UUID>> callback) {
        TopicToGrow.Builder grow =
                TopicToGrow.newBuilder().setName(name).setTotal(total).addAllAssignment(encode(assignment));
        change(
                TopicCall.newBuilder().setGrow(grow).setValidateOnly(validateOnly),
                timeoutMs,
                RemoteAdmin::id,
                callback);
    }

    @Override
    public void electLeaders(
            ElectionKind kind,
            List<PartitionId> partitions,
            long timeoutMs,
            Consumer<Result<Map<PartitionId, Result<Integer>>>> callback) {
        if (partitions.size() > ClusterLimits.ELECTIONS_MAX) {
            refuse(
                    ErrorCode.INVALID_REQUEST.because("The request names " + partitions.size()
                            + " partitions; ask for at most " + ClusterLimits.ELECTIONS_MAX + " elections at a time"),
                    callback);
            return;
        }
        ElectLeaders.Builder elect = ElectLeaders.newBuilder().setUnclean(kind == ElectionKind.UNCLEAN);
        partitions.forEach(id -> elect.addPartitions(id.toProto()));
        ask(ControlRequest.newBuilder().setElectLeaders(elect), timeoutMs, RemoteAdmin::leaders, callback);
    }

    @Override
    public void alterTopic(
            String name,
            SettingChanges changes,
            boolean validateOnly,
            long timeoutMs,
            Consumer<Result<UUID>> callback) {
        withValid(
                changes.validate(Holder.TOPIC),
                callback,
                edits -> change(
                        TopicCall.newBuilder()
                                .setAlter(
                                        TopicToAlter.newBuilder().setName(name).setEdits(edits))
                                .setValidateOnly(validateOnly),
                        timeoutMs,
                        RemoteAdmin::id,
                        callback));
    }

    @Override
    public void alterCluster(
            SettingChanges changes, boolean validateOnly, long timeoutMs, Consumer<Result<ClusterSettings>> callback) {
        withValid(
                changes.validate(Holder.CLUSTER),
                callback,
                edits -> change(
                        TopicCall.newBuilder().setAlterCluster(edits).setValidateOnly(validateOnly),
                        timeoutMs,
                        done -> view.image().settings(),
                        callback));
    }

    @Override
    public void alterBroker(
            int nodeId,
            SettingChanges changes,
            boolean validateOnly,
            long timeoutMs,
            Consumer<Result<ClusterSettings>> callback) {
        withValid(
                changes.validate(Holder.BROKER),
                callback,
                edits -> change(
                        TopicCall.newBuilder()
                                .setAlterBroker(BrokerToAlter.newBuilder()
                                        .setNodeId(nodeId)
                                        .setEdits(edits))
                                .setValidateOnly(validateOnly),
                        timeoutMs,
                        done -> view.image().settings(),
                        callback));
    }

    @Override
    public void readCommittedEnd(long timeoutMs, Consumer<Result<Long>> callback) {
        ask(ControlRequest.newBuilder().setReadCommittedEnd(true), timeoutMs, ControlReply::getCommittedEnd, callback);
    }

    @Override
    public void newProducerId(long timeoutMs, Consumer<Result<Long>> callback) {
        await(timeoutMs, callback, producerIds::take);
    }

    @Override
    public void describeQuorum(long timeoutMs, Consumer<Result<QuorumStatus>> callback) {
        ask(
                ControlRequest.newBuilder().setDescribeQuorum(true),
                timeoutMs,
                r -> Protos.decode(r.getQuorum()),
                callback);
    }

    private <T> void withValid(
            Result<SettingChanges> valid, Consumer<Result<T>> callback, Consumer<SettingEdits> send) {
        if (valid.isOk()) {
            send.accept(Protos.encode(valid.value()));
        } else {
            refuse(valid.failure(), callback);
        }
    }

    private <T> void change(
            TopicCall.Builder builder, long timeoutMs, Function<TopicOutcome, T> read, Consumer<Result<T>> callback) {
        TopicCall call = builder.setCallId(Protos.encode(loop.randomUuid())).build();
        if (call.getSerializedSize() > REQUEST_BYTES_MAX) {
            refuse(
                    ErrorCode.INVALID_REQUEST.because("The request takes " + call.getSerializedSize()
                            + " bytes; the limit is " + REQUEST_BYTES_MAX),
                    callback);
            return;
        }
        ask(ControlRequest.newBuilder().setTopicCall(call), timeoutMs, r -> read.apply(r.getTopic()), callback);
    }

    private <T> void ask(
            ControlRequest.Builder request,
            long timeoutMs,
            Function<ControlReply, T> read,
            Consumer<Result<T>> callback) {
        await(timeoutMs, callback, answer -> {
            long sequence = channel.call(request, reply -> answer.accept(reply.map(read)));
            return () -> channel.cancel(sequence);
        });
    }

    /** Starts something that gives one answer, and cancels it, by the task that it returns, if that takes too long. */
    private <T> void await(
            long timeoutMs, Consumer<Result<T>> callback, Function<Consumer<Result<T>>, Runnable> start) {
        if (waiting == WAITING_MAX) {
            refuse(
                    ErrorCode.TIMED_OUT.because(WAITING_MAX + " calls are waiting for the controller; try again later"),
                    callback);
            return;
        }
        waiting++;
        Answer<T> answer = new Answer<>(callback);
        Runnable cancel = start.apply(answer);
        if (!answer.given) {
            answer.deadline = loop.schedule(Math.max(0, timeoutMs), () -> {
                cancel.run();
                answer.accept(ErrorCode.TIMED_OUT
                        .because("The controller gave no answer within " + timeoutMs
                                + " ms, and the outcome is unknown; check that most of the voters are up")
                        .asResult());
            });
        }
    }

    private <T> void refuse(Failure failure, Consumer<Result<T>> callback) {
        loop.execute(() -> callback.accept(failure.asResult()));
    }

    private static Map<PartitionId, Result<Integer>> leaders(ControlReply reply) {
        Map<PartitionId, Result<Integer>> leaders = new LinkedHashMap<>();
        for (ElectionOutcome outcome : reply.getElections().getOutcomesList()) {
            leaders.put(
                    PartitionId.of(outcome.getPartition()),
                    outcome.hasFailure()
                            ? Failure.of(outcome.getFailure()).asResult()
                            : Result.ok(outcome.getLeader()));
        }
        return leaders;
    }

    private static UUID id(TopicOutcome topic) {
        return Protos.decode(topic.getTopicId());
    }

    private static List<AssignedReplicas> encode(List<List<Integer>> assignment) {
        return assignment.stream()
                .map(replicas ->
                        AssignedReplicas.newBuilder().addAllNodeIds(replicas).build())
                .toList();
    }

    /** The end of one wait. */
    private final class Answer<T> implements Consumer<Result<T>> {
        private final Consumer<Result<T>> callback;
        private @Nullable Timer deadline;
        private boolean given;

        Answer(Consumer<Result<T>> callback) {
            this.callback = callback;
        }

        @Override
        public void accept(Result<T> result) {
            given = true;
            waiting--;
            if (deadline != null) {
                deadline.cancel();
            }
            loop.execute(() -> callback.accept(result));
        }
    }
}
