package dev.millrace.chaos.sim;

import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.storage.Batches;
import dev.millrace.storage.Log;
import java.util.ArrayList;
import java.util.List;

/** One replica's batches, read from its own log. The first may begin before the start. */
record ReplicaScan(SimulatedNode node, long start, List<Placed> batches) {
    private static final int READ_BYTES = 1 << 20;

    /** It fails at damage, and if the log changes too much meanwhile. */
    static Result<ReplicaScan> of(SimulatedCluster cluster, SimulatedNode node, PartitionId partition) {
        Log log = node.log(partition);
        var scan = new ReplicaScan(node, log.start(), new ArrayList<>());
        for (long next = log.start(); next < log.end(); next = scan.end()) {
            long offset = Math.max(next, log.start());
            if (log.isCached(offset)) {
                log.readCached(
                        offset,
                        log.end(),
                        READ_BYTES,
                        (memory, index, length) -> scan.batches.addAll(Placed.parse(memory.slice(index, length))));
            } else {
                Result<Batches> read =
                        cluster.ask(node, answer -> log.readStored(offset, log.end(), READ_BYTES, answer));
                if (!read.isOk()) {
                    return read.failure().asResult();
                }
                scan.batches.addAll(Placed.parse(read.value().bytes()));
                read.value().bytes().release();
            }
        }
        return Result.ok(scan);
    }

    long end() {
        return batches.isEmpty() ? start : batches.get(batches.size() - 1).end();
    }

    List<Shown> recordsFrom(long offset) {
        return batches.stream()
                .flatMap(batch -> batch.records().stream())
                .filter(record -> record.offset() >= Math.max(start, offset))
                .toList();
    }
}
