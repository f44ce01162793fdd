package dev.millrace.storage;

import static dev.millrace.storage.SimulatedStore.ORDERS;
import static dev.millrace.storage.TestBatches.append;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Result;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.runtime.real.RealDisk;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real threads and real files, where direct I/O refuses anything that is not aligned. */
class RealDiskTest {
    private static final StoreSettings SETTINGS = new StoreSettings(2 << 20, 1 << 20, 1 << 20, 30_000, 0);

    @TempDir
    private Path root;

    private final Disk disk = new RealDisk();
    private final CompletableFuture<Object> failure = new CompletableFuture<>();
    private NettyLoop loop;
    private DataFolder folder;
    private JournaledStore store;

    @AfterEach
    void stop() throws IOException {
        loop.close();
        folder.close();
    }

    @Test
    void keepsBatchesOfEverySizeThroughAKillAndACleanStop() throws Exception {
        open();
        var written = new ArrayList<ByteString>();
        for (int valueBytes : new int[] {1, 200, 4_000, 16_384, 262_144, 5 << 20, 70_000, 200}) {
            for (int round = 0; round < (valueBytes < 1 << 20 ? 5 : 1); round++) {
                onLoop(done -> {
                    written.addAll(append(store.log(ORDERS), 2, valueBytes));
                    store.afterSync(() -> done.accept(true));
                });
            }
        }
        assertThat(contents()).isEqualTo(written);

        onLoop(done -> store.close(true, () -> done.accept(true)));
        stop();
        open();
        assertThat(store.wasStoppedCleanly()).isTrue();
        onLoop(done -> {
            store.log(ORDERS).truncate(45);
            written.subList(45, written.size()).clear();
            written.addAll(append(store.log(ORDERS), 3, 1_000));
            store.afterSync(() -> done.accept(true));
        });

        stop();
        open();
        assertThat(store.wasStoppedCleanly()).isFalse();
        assertThat(contents()).isEqualTo(written);
        onLoop(done -> store.close(true, () -> done.accept(true)));
    }

    private void open() throws Exception {
        loop = new NettyLoop("storage-test", failure::completeExceptionally);
        folder = DataFolder.open(disk, root, 1, UUID::randomUUID);
        store = onLoop(done -> {
            try {
                done.accept(JournaledStore.open(loop, disk, folder, SETTINGS, new SimpleMeterRegistry()));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private List<ByteString> contents() throws Exception {
        var contents = new ArrayList<ByteString>();
        long end = onLoop(done -> done.accept(store.log(ORDERS).end()));
        for (long next = 0; next < end; ) {
            long offset = next;
            Result<Long> read =
                    onLoop(done -> TestBatches.read(store.log(ORDERS), offset, end, 100_000, contents, done));
            next = read.value();
        }
        return contents;
    }

    private <T> T onLoop(Consumer<Consumer<T>> call) throws Exception {
        var outcome = new CompletableFuture<T>();
        loop.execute(() -> call.accept(outcome::complete));
        CompletableFuture.anyOf(outcome, failure).get(60, TimeUnit.SECONDS);
        return outcome.join();
    }
}
