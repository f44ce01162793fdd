package dev.millrace.broker;

import dev.millrace.proto.peer.Bounds;
import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.proto.peer.LogTip;
import dev.millrace.proto.peer.Origin;
import dev.millrace.proto.peer.Probe;
import dev.millrace.runtime.Link;
import dev.millrace.storage.EpochEnd;
import dev.millrace.storage.Log;
import dev.millrace.storage.LogOrigin;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link PushStream} has to tell its peer apart from batches: probes, and the bounds of logs. They go ahead of
 * the batches and outside their window, which a follower with a full disk never opens.
 */
final class Notices {
    private static final int PROBES_A_FRAME = 4096;

    private final List<Probe> probes = new ArrayList<>();
    private final Set<Progress> owedBounds = new LinkedHashSet<>();

    /** @param cut where the follower is to cut its log first, if it differs */
    void addProbe(Progress follower, @Nullable EpochEnd cut) {
        PartitionLeader leader = follower.leader;
        follower.pushedRemovalBound = leader.log().removalBound();
        var probe = Probe.newBuilder()
                .setPartition(leader.ref())
                .setLeaderEpoch(leader.leaderEpoch())
                .setRemovalBound(leader.log().removalBound())
                .setDispensable(!leader.couldBeSucceededBy(follower));
        if (cut != null) {
            probe.setCut(LogTip.newBuilder().setLeaderEpoch(cut.leaderEpoch()).setEnd(cut.end()));
        }
        probes.add(probe.build());
    }

    void addBounds(Progress follower) {
        owedBounds.add(follower);
    }

    void clear() {
        probes.clear();
        owedBounds.clear();
    }

    void send(Link link, long metadataEnd) {
        for (int from = 0; from < probes.size(); from += PROBES_A_FRAME) {
            link.send(LeaderFrame.newBuilder()
                    .setMetadataEnd(metadataEnd)
                    .addAllProbes(probes.subList(from, Math.min(probes.size(), from + PROBES_A_FRAME)))
                    .build());
        }
        if (!owedBounds.isEmpty()) {
            sendBounds(link);
        }
        clear();
    }

    private void sendBounds(Link link) {
        LeaderFrame.Builder frame = LeaderFrame.newBuilder();
        int bytes = 0;
        for (Progress follower : owedBounds) {
            if (bytes >= PushWindow.FRAME_BYTES) {
                link.send(frame.build());
                frame.clear();
                bytes = 0;
            }
            if (follower.matched) {
                Bounds bounds = boundsFor(follower);
                follower.pushedRemovalBound = bounds.getRemovalBound();
                frame.addBounds(bounds);
                bytes += bounds.getSerializedSize();
            }
        }
        link.send(frame.build());
    }

    private static Bounds boundsFor(Progress follower) {
        Log log = follower.leader.log();
        var bounds = Bounds.newBuilder()
                .setPartition(follower.leader.ref())
                .setLeaderEpoch(follower.leader.leaderEpoch())
                .setStart(log.start())
                .setRemovalBound(log.removalBound());
        if (follower.end < log.start()) {
            LogOrigin origin = log.origin();
            bounds.setOrigin(
                    Origin.newBuilder().setLeaderEpoch(origin.leaderEpoch()).setProducers(origin.producers()));
        }
        return bounds.build();
    }
}
