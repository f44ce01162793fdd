package dev.millrace.metadata;

import dev.millrace.runtime.Loop;
import dev.millrace.runtime.Timer;
import java.util.function.Consumer;

/** A wait until this node has all the metadata that is committed now, and so whatever a client can have heard of. */
public final class CatchUp {
    private static final long WAIT_MS_MAX = 3000;

    private final MetadataView metadata;
    private final Consumer<Boolean> callback;
    private final Timer timer;
    private final MetadataView.Watch watch;
    private long wantedEnd = Long.MAX_VALUE;
    private boolean ended;

    private CatchUp(Loop loop, MetadataView metadata, Consumer<Boolean> callback) {
        this.metadata = metadata;
        this.callback = callback;
        timer = loop.schedule(WAIT_MS_MAX, () -> end(false));
        watch = metadata.watch(change -> check());
    }

    /** The callback is told whether the node caught up in time. */
    public static void await(Loop loop, MetadataView metadata, ClusterAdmin admin, Consumer<Boolean> callback) {
        var wait = new CatchUp(loop, metadata, callback);
        admin.readCommittedEnd(WAIT_MS_MAX, end -> {
            if (end.isOk()) {
                wait.wantedEnd = end.value();
                wait.check();
            }
        });
    }

    private void check() {
        if (metadata.image().end() >= wantedEnd) {
            end(true);
        }
    }

    private void end(boolean caughtUp) {
        if (!ended) {
            ended = true;
            timer.cancel();
            watch.cancel();
            callback.accept(caughtUp);
        }
    }
}
