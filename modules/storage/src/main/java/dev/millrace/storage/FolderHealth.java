package dev.millrace.storage;

import dev.millrace.proto.DiskHealth;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Judges whether a data folder is full, stalled or offline. It is quick to condemn, and slow to forgive. */
final class FolderHealth {
    static final long LOOK_PERIOD_MS = 250;

    private static final Logger LOG = LoggerFactory.getLogger(FolderHealth.class);
    private static final long STALL_MS = 2_000;
    private static final long ROOMY_MS = 1_000;
    private static final long CALM_MS = 5_000;

    private final Path path;
    private final Sizes sizes;
    private final FreeSpace space;
    private final List<Watchdog> watchdogs;

    // Volatile for meters and probes.
    private volatile @Nullable Failure failure;
    private volatile boolean full;
    private volatile boolean stalled;

    private long stillMs;
    private long roomyMs;
    private long calmMs;

    FolderHealth(Path path, Sizes sizes, FreeSpace space, List<Watchdog> watchdogs) {
        this.path = path;
        this.sizes = sizes;
        this.space = space;
        this.watchdogs = watchdogs;
    }

    /** From any thread. */
    DiskHealth current() {
        if (failure != null) {
            return DiskHealth.OFFLINE;
        }
        return stalled ? DiskHealth.STALLED : full ? DiskHealth.FULL : DiskHealth.HEALTHY;
    }

    /** From any thread. */
    @Nullable
    Failure whyOffline() {
        return failure;
    }

    /** See {@link LogStore#whyNoAppend}. */
    @Nullable
    Failure whyNoAppend(int bytes) {
        if (failure != null) {
            return failure;
        }
        long roomBytes = checkRoom();
        if (full || roomBytes < bytes) {
            return ErrorCode.DISK_FULL.because(describeLack(full ? sizes.resumeBytes() : bytes));
        }
        return stillMs >= STALL_MS ? ErrorCode.STORAGE_ERROR.because(describeStall()) : null;
    }

    /** Once every {@link #LOOK_PERIOD_MS}. */
    void look() {
        lookAtRoom();
        lookAtProgress();
    }

    /** Turns full if need be, and returns the room. */
    long checkRoom() {
        long roomBytes = space.roomBytes();
        if (!full && (roomBytes < sizes.reserveBytes() || space.isBlocked())) {
            full = true;
            roomyMs = 0;
            LOG.warn("Taking no more records: {}", describeLack(sizes.resumeBytes()));
        }
        return roomBytes;
    }

    void fail(IOException cause) {
        if (failure == null) {
            String why = "the data folder " + path + " is offline, since a write or a sync failed ("
                    + cause.getMessage() + "). Check the disk, then restart the node";
            failure = ErrorCode.STORAGE_ERROR.because(why);
            LOG.error("Giving up all partitions: {}", why, cause);
        }
    }

    private void lookAtRoom() {
        boolean roomy = checkRoom() >= sizes.resumeBytes() && !space.isBlocked();
        roomyMs = roomy ? roomyMs + LOOK_PERIOD_MS : 0;
        if (full && roomyMs >= ROOMY_MS) {
            full = false;
            LOG.info("Taking records again: the data folder {} has {} bytes free", path, space.usableBytes());
        }
    }

    private void lookAtProgress() {
        stillMs = 0;
        for (Watchdog watchdog : watchdogs) {
            stillMs = Math.max(stillMs, watchdog.look() * LOOK_PERIOD_MS);
        }
        calmMs = stillMs < STALL_MS / 2 ? calmMs + LOOK_PERIOD_MS : 0;
        if (!stalled && stillMs >= STALL_MS) {
            stalled = true;
            LOG.warn("Giving up leadership: {}", describeStall());
        } else if (stalled && calmMs >= CALM_MS) {
            stalled = false;
            LOG.info("The disk of the data folder {} keeps up again", path);
        }
    }

    private String describeLack(long wantedRoomBytes) {
        long neededBytes = space.usableBytes() - space.roomBytes() + wantedRoomBytes;
        return "the data folder " + path + " has " + space.usableBytes() + " bytes free, and needs " + neededBytes
                + " to take records. Delete a topic or other files, or enlarge the volume; writes then resume";
    }

    private String describeStall() {
        return "the disk of the data folder " + path + " has not answered for " + stillMs + " ms. Check the disk";
    }
}
