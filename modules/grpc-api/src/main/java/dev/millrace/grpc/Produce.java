package dev.millrace.grpc;

import dev.millrace.broker.Acks;
import dev.millrace.broker.AppendOutcome;
import dev.millrace.metadata.PartitionState;
import dev.millrace.metadata.Topic;
import dev.millrace.proto.Failure;
import dev.millrace.proto.v1.CreateProducerIdResponse;
import dev.millrace.proto.v1.Placement;
import dev.millrace.proto.v1.ProduceRequest;
import dev.millrace.proto.v1.ProduceResponse;
import dev.millrace.proto.v1.Record;
import dev.millrace.records.Codec;
import dev.millrace.records.Murmur2;
import dev.millrace.service.Service;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Serves the unary {@code Produce}, and gives out producer ids. */
final class Produce {
    /** How long records without a key stick to one partition. */
    private static final long STICKY_MS = 1000;

    /** How many leaderless partitions are passed over in choosing that one. */
    private static final int STICKY_TRIES_MAX = 16;

    private final Service service;
    private final TopicLookup topics;
    private final Intake intake;

    Produce(Service service, TopicLookup topics, Intake intake) {
        this.service = service;
        this.topics = topics;
        this.intake = intake;
    }

    void start(Call<ProduceResponse> call) {
        call.onEnd(() -> intake.forget(call));
        call.onRequest(bytes ->
                produce(RequestBytes.parse(bytes, ProduceRequest.getDefaultInstance()), bytes.readableBytes(), call));
        intake.admit(call);
    }

    void createProducerId(Call<CreateProducerIdResponse> call) {
        service.admin()
                .newProducerId(
                        call.timeoutMs(),
                        result -> call.finish(result.map(id -> CreateProducerIdResponse.newBuilder()
                                .setProducerId(id)
                                .build())));
    }

    private void produce(ProduceRequest request, int sizeBytes, Call<ProduceResponse> call) {
        BadRequest.unless(request.getRecordsCount() > 0, "records is empty; give at least one");
        Acks acks = Fields.acks(request.getAcks());
        Codec codec = Fields.codec(request.getCompression());
        intake.take(sizeBytes);
        topics.findOrCreate(request.getTopic(), request.getTopicId(), found -> {
            intake.giveBack(sizeBytes);
            call.guarded(() -> {
                Topic topic = BadRequest.unlessOk(found);
                Map<Integer, List<Integer>> shares = share(request, topic);
                Write write = pack(request, topic, shares, codec);
                // The logs hold the batches until they answer, even if the call has been cancelled by then.
                intake.take(sizeBytes);
                write.send(service.routedLogs(), acks, call.timeoutMs(), ended -> {
                    intake.giveBack(sizeBytes);
                    answer(ended, shares, call);
                });
            });
        });
    }

    /** The indexes of the records that go to each partition. */
    private Map<Integer, List<Integer>> share(ProduceRequest request, Topic topic) {
        int unkeyed = request.hasPartition() ? request.getPartition() : stickyPartition(topic);
        Map<Integer, List<Integer>> shares = new TreeMap<>();
        for (int i = 0; i < request.getRecordsCount(); i++) {
            Record record = request.getRecords(i);
            int partition = record.hasKey() && !request.hasPartition()
                    ? Murmur2.partition(
                            record.getKey().toByteArray(), topic.partitions().size())
                    : unkeyed;
            shares.computeIfAbsent(partition, key -> new ArrayList<>()).add(i);
        }
        return shares;
    }

    private int stickyPartition(Topic topic) {
        long turn = service.loop().nowMs() / STICKY_MS + service.nodeId();
        int index = Math.floorMod(turn, topic.partitions().size());
        for (int i = 0;
                i < STICKY_TRIES_MAX && topic.partitions().get(index).leader() == PartitionState.NO_LEADER;
                i++) {
            index = (index + 1) % topic.partitions().size();
        }
        return index;
    }

    private Write pack(ProduceRequest request, Topic topic, Map<Integer, List<Integer>> shares, Codec codec) {
        var write = new Write();
        long wallTimeMs = service.loop().wallTimeMs();
        shares.forEach((index, share) -> write.addRecords(
                topic,
                BadRequest.unlessOk(TopicLookup.partition(topic, index)),
                share.stream().map(request::getRecords).toList(),
                codec,
                wallTimeMs));
        return write;
    }

    private static void answer(Write.Ended ended, Map<Integer, List<Integer>> shares, Call<ProduceResponse> call) {
        if (ended.outcome() instanceof AppendOutcome.Refused refused) {
            call.fail(inRequestOrder(refused.failure(), shares), false);
        } else if (ended.outcome() instanceof AppendOutcome.Unknown unknown) {
            call.fail(inRequestOrder(unknown.failure(), shares), true);
        } else {
            var placements = new Placement[ended.offsets().length];
            int next = 0;
            for (Map.Entry<Integer, List<Integer>> share : shares.entrySet()) {
                for (int index : share.getValue()) {
                    placements[index] = place(share.getKey(), ended, next++);
                }
            }
            call.finish(ProduceResponse.newBuilder()
                    .addAllPlacements(Arrays.asList(placements))
                    .build());
        }
    }

    private static Placement place(int partition, Write.Ended ended, int index) {
        Placement.Builder placement =
                Placement.newBuilder().setPartition(partition).setOffset(ended.offsets()[index]);
        if (ended.appendTimesMs().length > 0 && ended.appendTimesMs()[index] > 0) {
            placement.setAppendTimeMs(ended.appendTimesMs()[index]);
        }
        return placement.build();
    }

    /** The write holds the records partition by partition. */
    private static Failure inRequestOrder(Failure failure, Map<Integer, List<Integer>> shares) {
        List<Integer> written = shares.values().stream().flatMap(List::stream).toList();
        return failure.about(failure.records().stream().map(written::get).toList());
    }
}
