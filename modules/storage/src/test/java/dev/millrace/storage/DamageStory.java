package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.HOME;
import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.SimulatedStore.REFUNDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.LostLogs;
import dev.millrace.proto.PartitionId;
import dev.millrace.records.Codec;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.DiskFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * A store that was killed with two logs in its segments and more of both in its journal, and every state that each log
 * has had. The journal's frames are one block each, and hold:
 *
 * <pre>
 * 0: orders, refunds   1: orders, refunds   2: refunds cut back to before frame 1
 * 3: orders, refunds   4: orders            5: an append to another log, which nothing here counts on
 * </pre>
 */
final class DamageStory {
    static final Path JOURNAL = HOME.resolve("journal");
    static final Path QUARANTINE = HOME.resolve("quarantine");
    static final int FRAMES = 5;

    final SimulatedStore node;
    private final Map<PartitionId, List<List<ByteString>>> states = new LinkedHashMap<>();
    private int leaderEpoch;

    DamageStory(long seed) throws IOException {
        node = new SimulatedStore(seed, SimulatedStore.TINY);
        node.open();
        for (PartitionId id : List.of(ORDERS, REFUNDS)) {
            states.put(id, new ArrayList<>(List.of(List.of())));
        }
        for (int checkpoint = 0; checkpoint < 2; checkpoint++) {
            frameOf(ORDERS, REFUNDS);
            node.closeAndReopen();
        }
        frameOf(ORDERS, REFUNDS);
        frameOf(ORDERS, REFUNDS);
        node.log(REFUNDS).truncate(3);
        states.get(REFUNDS).add(latest(REFUNDS).subList(0, 3));
        leaderEpoch++;
        node.sync();
        frameOf(ORDERS, REFUNDS);
        frameOf(ORDERS);
        TestBatches.append(node.log(SimulatedStore.partition(2)), 10);
        node.sync();
        node.machine.kill();
    }

    /** Where in the journal an entry of a frame of appends starts. */
    static long entryAt(int frame, int entry) {
        int entryBytes = FrameFormat.ENTRY_HEADER_BYTES
                + TestBatches.batch(0, 20, Codec.NONE, 0).sizeBytes();
        return (long) frame * Disk.BLOCK_BYTES + FrameFormat.HEADER_BYTES + (long) entry * entryBytes;
    }

    /** The last byte of an entry's batch. */
    static long recordAt(int frame, int entry) {
        return entryAt(frame, entry + 1) - 1;
    }

    /** Starts the store, and checks it with {@link #truthfulLoss}. */
    LostLogs recover() throws IOException {
        node.reopen();
        return truthfulLoss();
    }

    /** Each log is whole, or else is reported lost and is as it once was. */
    LostLogs truthfulLoss() {
        LostLogs lost = node.folder.lostLogs();
        states.forEach((id, had) -> {
            boolean isLost = lost.all() || lost.ids().contains(id);
            assertThat(isLost ? had : List.of(latest(id)))
                    .as("log %s, given %s", id, lost)
                    .contains(node.contents(id));
        });
        return lost;
    }

    ByteString bytesOf(Path path) throws IOException {
        try (DiskFile file = node.machine.disk().open(path, Disk.Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate((int) file.size());
            file.read(bytes, 0);
            return ByteString.copyFrom(bytes.flip());
        }
    }

    double counted(String meter) {
        return node.meters.counter("millrace.storage.recovery." + meter).count();
    }

    private void frameOf(PartitionId... ids) {
        for (PartitionId id : ids) {
            var batch = TestBatches.batch(states.get(id).size(), 20, Codec.NONE, 0);
            var next = new ArrayList<>(latest(id));
            next.add(TestBatches.contentOf(TestBatches.append(node.log(id), leaderEpoch, batch)));
            states.get(id).add(next);
        }
        node.sync();
    }

    private List<ByteString> latest(PartitionId id) {
        return states.get(id).get(states.get(id).size() - 1);
    }
}
