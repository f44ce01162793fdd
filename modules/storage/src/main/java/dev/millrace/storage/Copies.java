package dev.millrace.storage;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import java.io.IOException;
import java.util.function.Consumer;

/** Reads batches for a replica that is being repaired. It never waits for a repair here, which may wait for that one. */
record Copies(ColdReads reads, DamageTable damageTable) {
    /** The callback may run at once. */
    void read(PartitionLog log, CopyRange range, Consumer<Copy> callback) {
        long offset = range.offset();
        if (offset < log.start()) {
            callback.accept(Copy.None.UNKNOWN);
            return;
        }
        if (offset >= log.end() || log.leaderEpochAt(offset) != range.leaderEpoch()) {
            callback.accept(Copy.None.ABSENT);
            return;
        }
        Provenance provenance = Provenance.of(log);
        Segment segment = log.committedAt(offset);
        if (segment == null || log.isCached(offset)) {
            callback.accept(new Copy.Good(fromCache(log, range), provenance));
            return;
        }
        LeaderEpochs leaderEpochs = log.leaderEpochs();
        SegmentReader reader = reads.workerReader();
        reads.submit(
                () -> {
                    try {
                        return reader.read(segment, leaderEpochs, offset, segment.endOffset(), range.maxBytes(), false);
                    } catch (Flaw flaw) {
                        return leap(reader, segment, leaderEpochs, range, flaw);
                    }
                },
                batches -> callback.accept(new Copy.Good(batches.bytes(), provenance)),
                failure -> callback.accept(whyNone(log, offset, failure)));
    }

    private static ByteBuf fromCache(PartitionLog log, CopyRange range) {
        ByteBuf copy = ByteBufAllocator.DEFAULT.directBuffer();
        log.readCached(range.offset(), log.end(), range.maxBytes(), copy::writeBytes);
        return copy;
    }

    private static Batches leap(
            SegmentReader reader, Segment segment, LeaderEpochs leaderEpochs, CopyRange range, Flaw first)
            throws IOException {
        try {
            return reader.read(segment, leaderEpochs, range.offset(), segment.endOffset(), range.maxBytes(), true);
        } catch (Flaw another) {
            throw first;
        }
    }

    /** Earlier damage may only hide the batch, until it is patched. A replacement reveals nothing before its end. */
    private Copy whyNone(PartitionLog log, long offset, IOException failure) {
        if (failure instanceof Flaw flaw) {
            Damage damage = damageTable.suspect(log, flaw, Damage.FoundBy.READ);
            if (damage != null
                    && (flaw.offset() == offset || damage.hopeless != null || damage.replacement() != null)) {
                return Copy.None.DAMAGED;
            }
        }
        return Copy.None.UNKNOWN;
    }
}
