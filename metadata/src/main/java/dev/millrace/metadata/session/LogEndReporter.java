package dev.millrace.metadata.session;

import dev.millrace.metadata.BrokerSession;
import dev.millrace.metadata.BrokerSession.LogEnd;
import dev.millrace.metadata.MetadataChange;
import dev.millrace.metadata.MetadataImage;
import dev.millrace.metadata.PartitionState;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.ControlRequest;
import dev.millrace.proto.peer.LeaderlessLogEnd;
import dev.millrace.proto.peer.ReportLogEnds;
import dev.millrace.runtime.Loop;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** Remembers where this broker's leaderless logs end, since each new controller and registration needs them again. */
final class LogEndReporter {
    private final ControllerChannel channel;
    private final LongSupplier brokerEpoch;
    private final Batcher<LogEnd> batcher;
    private final Map<PartitionId, LogEnd> ends = new LinkedHashMap<>();

    LogEndReporter(Loop loop, ControllerChannel channel, LongSupplier brokerEpoch) {
        this.channel = channel;
        this.brokerEpoch = brokerEpoch;
        batcher = new Batcher<>(loop, this::send);
    }

    void report(LogEnd end, MetadataImage image) {
        if (isCurrent(end, image)) {
            ends.put(end.partition(), end);
            batcher.add(end);
        }
    }

    void repeatAll() {
        ends.values().forEach(batcher::add);
    }

    void forgetSettled(MetadataChange change) {
        if (ends.isEmpty()) {
            return;
        }
        change.partitions()
                .forEach(id -> ends.computeIfPresent(id, (key, end) -> isCurrent(end, change.after()) ? end : null));
        change.deletedPartitions().forEach(ends::remove);
    }

    private void send(List<LogEnd> batch) {
        ReportLogEnds.Builder request = ReportLogEnds.newBuilder().setBrokerEpoch(brokerEpoch.getAsLong());
        if (request.getBrokerEpoch() == BrokerSession.NO_EPOCH) {
            return;
        }
        for (LogEnd end : batch) {
            request.addEnds(LeaderlessLogEnd.newBuilder()
                    .setStart(end.start())
                    .setPartition(end.partition().toProto())
                    .setLeaderEpoch(end.leaderEpoch())
                    .setLastLeaderEpoch(end.lastLeaderEpoch())
                    .setEnd(end.end())
                    .setCommittedLeaderEpoch(end.committedLeaderEpoch())
                    .setHighWatermark(end.highWatermark()));
        }
        channel.send(ControlRequest.newBuilder().setReportLogEnds(request).build());
    }

    private static boolean isCurrent(LogEnd end, MetadataImage image) {
        PartitionState partition = image.partition(end.partition());
        return partition != null && partition.leaderEpoch() == end.leaderEpoch();
    }
}
