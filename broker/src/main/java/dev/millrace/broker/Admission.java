package dev.millrace.broker;

import dev.millrace.proto.Failure;
import dev.millrace.runtime.Loop;
import dev.millrace.storage.LogStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Holds appends back, in order, while the disk or the followers are behind, or the broker is handing over. This is what
 * slows clients down under overload, and what keeps an in-sync follower within the tail cache.
 */
final class Admission {
    private static final long UNREPLICATED_BYTES_MAX = 16 << 20;

    private final LogStore store;
    private final boolean awaitsDisk;
    private final Consumer<Append> admit;
    private final Coalesced release;
    private final ArrayDeque<Append> held = new ArrayDeque<>();
    private long unreplicatedBytes;
    private boolean awaitingRoom;
    private boolean closed;

    /** @param awaitsDisk false for appends that are too few to overload the disk, and too urgent to wait for it */
    Admission(Loop loop, LogStore store, boolean awaitsDisk, Consumer<Append> admit) {
        this.store = store;
        this.awaitsDisk = awaitsDisk;
        this.admit = admit;
        this.release = new Coalesced(loop, this::release);
    }

    void offer(Append append) {
        if (held.isEmpty() && isOpen()) {
            admit.accept(append);
        } else {
            held.add(append);
            release.request();
        }
    }

    /** Takes back appends that were admitted but not written, ahead of all that came later. */
    void putBack(List<Append> appends) {
        for (int i = appends.size() - 1; i >= 0; i--) {
            held.addFirst(appends.get(i));
        }
        reconsider();
    }

    void appended(int bytes) {
        unreplicatedBytes += bytes;
    }

    void replicated(int bytes) {
        unreplicatedBytes -= bytes;
        reconsider();
    }

    /** What held appends back may have changed. */
    void reconsider() {
        if (!held.isEmpty()) {
            release.request();
        }
    }

    long unreplicatedBytes() {
        return unreplicatedBytes;
    }

    /** From now on appends are only held, until they are refused. */
    void close() {
        closed = true;
    }

    /** Refuses each held append for which the function gives a reason. */
    void refuse(Function<Append, @Nullable Failure> reason) {
        List<Runnable> refusals = new ArrayList<>();
        for (int left = held.size(); left > 0; left--) {
            Append append = held.remove();
            Failure failure = reason.apply(append);
            if (failure == null) {
                held.add(append);
            } else {
                refusals.add(() -> append.refuse(failure));
            }
        }
        refusals.forEach(Runnable::run);
    }

    /** Nothing waits for a disk that takes no appends: they pass, to be refused. */
    private boolean isOpen() {
        return !closed && ((unreplicatedBytes < UNREPLICATED_BYTES_MAX && hasRoom()) || store.whyNoAppend(0) != null);
    }

    private boolean hasRoom() {
        return !awaitsDisk || store.hasRoom();
    }

    private void release() {
        while (!held.isEmpty() && isOpen()) {
            admit.accept(held.remove());
        }
        if (!held.isEmpty() && !closed && !awaitingRoom && !hasRoom()) {
            awaitingRoom = true;
            store.whenRoom(() -> {
                awaitingRoom = false;
                release();
            });
        }
    }
}
