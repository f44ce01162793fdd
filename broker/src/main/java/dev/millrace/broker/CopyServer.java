package dev.millrace.broker;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.peer.CopyAnswer;
import dev.millrace.proto.peer.CopyOutcome;
import dev.millrace.proto.peer.CopyRequest;
import dev.millrace.runtime.Link;
import dev.millrace.runtime.LinkListener;
import dev.millrace.storage.Copy;
import dev.millrace.storage.CopyRange;
import dev.millrace.storage.StoredDamage;
import io.netty.buffer.ByteBuf;

/** Answers other replicas' requests for batches. It asks nothing of the metadata: what is stored here is the answer. */
final class CopyServer implements LinkListener<CopyRequest> {
    private static final int READS_MAX = 8;
    private static final int COPY_BYTES_MAX = 4 << 20;

    private final StoredDamage store;
    private int reads;

    CopyServer(StoredDamage store) {
        this.store = store;
    }

    @Override
    public void received(Link link, CopyRequest request, ByteBuf body) {
        CopyAnswer.Builder answer = CopyAnswer.newBuilder().setId(request.getId());
        if (reads == READS_MAX) {
            link.send(answer.build());
            return;
        }
        reads++;
        int maxBytes = Math.min(request.getMaxBytes(), COPY_BYTES_MAX);
        var range = new CopyRange(request.getOffset(), request.getLeaderEpoch(), maxBytes);
        store.copy(PartitionId.of(request.getPartition()), range, copy -> {
            reads--;
            if (copy instanceof Copy.Good good) {
                answer.setOutcome(CopyOutcome.COPY_OUTCOME_GOOD)
                        .setCleanedEnd(good.provenance().cleanedEnd())
                        .setRemovalBound(good.provenance().removalBound())
                        .setHighWatermark(good.provenance().highWatermark())
                        .setCommittedLeaderEpoch(good.provenance().committedLeaderEpoch());
                link.send(answer.build(), good.batches());
            } else {
                link.send(answer.setOutcome(outcomeOf((Copy.None) copy)).build());
            }
        });
    }

    private static CopyOutcome outcomeOf(Copy.None none) {
        return switch (none) {
            case ABSENT -> CopyOutcome.COPY_OUTCOME_ABSENT;
            case DAMAGED -> CopyOutcome.COPY_OUTCOME_DAMAGED;
            case UNKNOWN -> CopyOutcome.COPY_OUTCOME_UNSPECIFIED;
        };
    }
}
