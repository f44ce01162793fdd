package dev.millrace.bench;

import dev.millrace.proto.Failure;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.runtime.Disk;
import dev.millrace.runtime.real.NettyLoop;
import dev.millrace.runtime.real.RealDisk;
import dev.millrace.storage.Batches;
import dev.millrace.storage.DataFolder;
import dev.millrace.storage.JournaledStore;
import dev.millrace.storage.Log;
import dev.millrace.storage.StoreSettings;
import dev.millrace.storage.cleaner.Cleaner;
import dev.millrace.storage.cleaner.CleanerSettings;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** A node's store and cleaner with no node around them, for another thread to drive. */
final class LocalStore implements Closeable {
    /** Work on the loop that gives its result to a callback, sooner or later. */
    interface Call<T> {
        void start(Consumer<T> done) throws IOException;
    }

    private static final long POLL_MS = 20;

    private final CompletableFuture<Object> ended = new CompletableFuture<>();
    private final NettyLoop loop = new NettyLoop("bench", ended::completeExceptionally);
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final Disk disk = new RealDisk();
    private final DataFolder folder;
    private final JournaledStore store;

    /** Once {@code stopped} completes, calls throw {@link CancellationException}. */
    LocalStore(Path root, CompletableFuture<?> stopped) throws IOException {
        var unused = stopped.thenRun(() -> ended.cancel(false));
        try {
            folder = await(done -> done.accept(DataFolder.open(disk, root, 0, loop::randomUuid)));
            store = await(done -> done.accept(JournaledStore.open(loop, disk, folder, StoreSettings.DEFAULTS, meters)));
        } catch (IOException | RuntimeException e) {
            loop.close();
            throw e;
        }
    }

    JournaledStore store() {
        return store;
    }

    /** The sum of the meters of this name. */
    long meter(String name) {
        return (long) meters.get(name).meters().stream()
                .mapToDouble(meter -> meter.measure().iterator().next().getValue())
                .sum();
    }

    /** Appends the batches, and puts the high watermark after them. */
    void commit(Log log, List<Batch> batches) throws IOException {
        await(done -> store.whenRoom(() -> done.accept(true)));
        await(done -> {
            Failure refusal = store.whyNoAppend(
                    batches.stream().mapToInt(Batch::sizeBytes).sum());
            if (refusal != null) {
                throw new IOException(refusal.message());
            }
            batches.forEach(log::append);
            log.rememberHighWatermark(log.end());
            done.accept(true);
        });
    }

    /** Gives the sink some batches, on the caller's thread, and returns the offset after them. */
    long read(Log log, long offset, int maxBytes, Consumer<Batch> sink) throws IOException {
        Result<Batches> read = await(done -> {
            if (log.isCached(offset)) {
                ByteBuf copy = Unpooled.buffer();
                done.accept(
                        Result.ok(new Batches(copy, log.readCached(offset, log.end(), maxBytes, copy::writeBytes))));
            } else {
                log.readStored(offset, log.end(), maxBytes, done);
            }
        });
        if (!read.isOk()) {
            throw new IOException(read.failure().message());
        }
        try {
            ByteBuffer bytes = read.value().bytes().nioBuffer();
            for (int position = 0; position < bytes.limit(); position += Batch.sizeAt(bytes, position)) {
                sink.accept(Batch.at(bytes, position));
            }
            return read.value().end();
        } finally {
            read.value().bytes().release();
        }
    }

    /** On the loop. It ends with the loop. */
    Cleaner startCleaner(CleanerSettings settings) {
        return new Cleaner(loop, disk, store.cleanable(), settings, meters);
    }

    void run(Runnable task) throws IOException {
        await(done -> {
            task.run();
            done.accept(true);
        });
    }

    /** The condition is tested on the loop. */
    void awaitUntil(BooleanSupplier condition) throws IOException {
        boolean holds = false;
        while (!holds) {
            holds = await(done -> loop.schedule(POLL_MS, () -> done.accept(condition.getAsBoolean())));
        }
    }

    <T> T await(Call<T> call) throws IOException {
        var result = new CompletableFuture<T>();
        loop.execute(() -> {
            try {
                call.start(result::complete);
            } catch (IOException e) {
                result.completeExceptionally(e);
            }
        });
        try {
            CompletableFuture.anyOf(ended, result).join();
            return result.join();
        } catch (CompletionException e) {
            if (e.getCause() instanceof CancellationException stop) {
                throw stop;
            }
            throw new IOException(Objects.requireNonNullElse(e.getCause(), e).getMessage(), e);
        }
    }

    /** As a crash would, since the data is of no more use. */
    @Override
    public void close() throws IOException {
        loop.close();
        folder.close();
    }
}
