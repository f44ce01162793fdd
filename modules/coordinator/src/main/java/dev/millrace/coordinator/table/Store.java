package dev.millrace.coordinator.table;

import com.google.protobuf.ByteString;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.runtime.KeyValueStore;
import dev.millrace.runtime.KeyValueStores;
import dev.millrace.runtime.KeyValueStores.NoRoomException;
import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Worker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The node's key-value store, behind a worker. The first job opens it. After any failure it is closed and, unless the
 * volume was merely full, deleted; so it comes back with less than it had, and its users must start over.
 */
final class Store {
    interface Job<T> {
        T run(KeyValueStore store) throws IOException;
    }

    static final ByteString VERSION_KEY = ByteString.copyFromUtf8("\0version");

    private static final ByteString VERSION = ByteString.copyFromUtf8("1");
    private static final Logger LOG = LoggerFactory.getLogger(Store.class);
    private static final long PAUSE_MS_MIN = 10;
    private static final long PAUSE_MS_MAX = 2_000;

    /** After this long without a failure, the next counts as the first. */
    private static final long CALM_MS = 60_000;

    /** A stalled disk does not hold up a stop for longer. */
    private static final long CLOSE_MS_MAX = 1_000;

    private final Loop loop;
    private final Worker worker;
    private final KeyValueStores stores;
    private final Path folder;
    private final Runnable onChange;
    private Session session = new Session();
    private @Nullable Failure whyDown;
    private long pauseMs;
    private long failedAtMs;
    private long failures;
    private boolean closing;
    private boolean closed;

    /** The task runs when {@link #whyDown} has changed. */
    Store(Loop loop, KeyValueStores stores, Path folder, Runnable onChange) {
        this.loop = loop;
        this.worker = loop.newWorker("tables");
        this.stores = stores;
        this.folder = folder;
        this.onChange = onChange;
    }

    @Nullable
    Failure whyDown() {
        return whyDown;
    }

    long failures() {
        return failures;
    }

    /** Jobs run in order. If the store goes down first, the callback never runs. */
    <T> void submit(Job<T> job, Consumer<T> callback) {
        submit(job, callback, () -> {});
    }

    /** The last task runs in any case, once the job is over. */
    <T> void submit(Job<T> job, Consumer<T> callback, Runnable atLast) {
        Session used = session;
        worker.submit(
                () -> used.run(job),
                result -> {
                    atLast.run();
                    if (isUp(used)) {
                        callback.accept(result);
                    }
                },
                failure -> {
                    atLast.run();
                    if (isUp(used)) {
                        pause(failure);
                    }
                });
    }

    void close(Runnable onClosed) {
        closing = true;
        goDown(ErrorCode.NOT_COORDINATOR.because("the broker is stopping"));
        Runnable finish = () -> {
            if (!closed) {
                closed = true;
                onClosed.run();
            }
        };
        worker.submit(session::close, done -> finish.run(), failure -> finish.run());
        loop.schedule(CLOSE_MS_MAX, finish);
    }

    private boolean isUp(Session used) {
        return whyDown == null && used.equals(session);
    }

    private void pause(IOException failure) {
        boolean isFirst = failures++ == 0 || loop.nowMs() - failedAtMs > CALM_MS;
        failedAtMs = loop.nowMs();
        pauseMs = isFirst ? PAUSE_MS_MIN : Math.min(2 * pauseMs, PAUSE_MS_MAX);
        boolean isFull = failure instanceof NoRoomException;
        String problem = isFull
                ? "the store in " + folder + " has no room, and is closed until it has: " + failure.getMessage()
                : "the store in " + folder + " has failed, and is rebuilt from the logs: " + failure;
        if (isFirst || (!isFull && pauseMs < PAUSE_MS_MAX)) {
            LOG.warn("Coordinators here must wait: {}", problem);
        }
        goDown(ErrorCode.COORDINATOR_NOT_AVAILABLE.because(problem));
        loop.schedule(pauseMs, () -> {
            if (!closing) {
                session = new Session();
                whyDown = null;
                onChange.run();
            }
        });
    }

    private void goDown(Failure why) {
        whyDown = why;
        onChange.run();
    }

    /** The store from one opening to its first failure. On the worker. */
    private final class Session {
        private @Nullable KeyValueStore open;
        private boolean over;

        <T> T run(Job<T> job) throws IOException {
            if (over) {
                throw new IOException("the store is closed");
            }
            try {
                if (open == null) {
                    open = stores.open(folder);
                    checkVersion(open);
                }
                return job.run(open);
            } catch (IOException e) {
                close();
                if (!(e instanceof NoRoomException)) {
                    stores.delete(folder);
                }
                throw e;
            }
        }

        Session close() {
            over = true;
            try {
                if (open != null) {
                    open.close();
                }
            } catch (IOException e) {
                LOG.debug("The store in {} lost its latest writes as it closed", folder, e);
            }
            open = null;
            return this;
        }

        private static void checkVersion(KeyValueStore store) throws IOException {
            ByteString version = store.get(VERSION_KEY);
            if (version == null) {
                store.write(List.of(new KeyValueStore.Change(VERSION_KEY, VERSION)));
            } else if (!version.equals(VERSION)) {
                throw new IOException("its format version is not " + VERSION.toStringUtf8());
            }
        }
    }
}
