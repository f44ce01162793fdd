package dev.millrace.runtime.real;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes large files gently. Freeing a segment's blocks all at once can hold up every sync on the volume for a second,
 * so the name goes now, and the blocks in steps, on a thread of their own. If the process ends, the system frees the rest.
 */
final class LargeDeletions {
    static final long LARGE_BYTES = 32 << 20;

    private static final Logger LOG = LoggerFactory.getLogger(LargeDeletions.class);
    private static final long STEP_BYTES = 4 << 20;
    private static final long REST_NANOS = TimeUnit.MILLISECONDS.toNanos(25);

    /** With this much waiting, the rest between steps is halved, and so on: deletion must keep up with any writer. */
    private static final long HURRY_BYTES = 1L << 30;

    /** Bounds the files that are held open. */
    private static final long WAITING_BYTES_MAX = 16L << 30;

    private static final int SHORT_OF_ROOM_PERCENT = 20;

    private final Executor thread;
    private final Predicate<Path> isShortOfRoom;
    private final AtomicLong waitingBytes = new AtomicLong();

    LargeDeletions() {
        this(
                new ThreadPoolExecutor(0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
                    var deleter = new Thread(task, "deletions");
                    deleter.setDaemon(true);
                    return deleter;
                }),
                LargeDeletions::isShortOfRoom);
    }

    LargeDeletions(Executor thread, Predicate<Path> isShortOfRoom) {
        this.isShortOfRoom = isShortOfRoom;
        this.thread = thread;
    }

    /** False, having done nothing, if the file is to be deleted at once. One with another name keeps its contents. */
    boolean delete(Path file) throws IOException {
        long bytes = file.toFile().length();
        if (bytes < LARGE_BYTES
                || waitingBytes.get() + bytes > WAITING_BYTES_MAX
                || !Files.isRegularFile(file, NOFOLLOW_LINKS)
                || !Files.isWritable(file)
                || !Files.getAttribute(file, "unix:nlink").equals(1)
                || isShortOfRoom.test(file)) {
            return false;
        }
        FileChannel channel = FileChannel.open(file, WRITE);
        try {
            Files.delete(file);
        } catch (IOException e) {
            channel.close();
            throw e;
        }
        waitingBytes.addAndGet(bytes);
        thread.execute(() -> shrink(file, channel, bytes));
        return true;
    }

    private void shrink(Path file, FileChannel channel, long bytes) {
        try (channel) {
            for (long left = bytes - STEP_BYTES; left > 0 && !isShortOfRoom.test(file); left -= STEP_BYTES) {
                channel.truncate(left);
                channel.force(true); // Or the file system would gather the steps into one.
                LockSupport.parkNanos(REST_NANOS >> (waitingBytes.get() / HURRY_BYTES));
            }
        } catch (IOException e) {
            LOG.debug("The rest of {} is freed at once", file, e);
        } finally {
            waitingBytes.addAndGet(-bytes);
        }
    }

    /** Asks the nearest folder that is still there. */
    private static boolean isShortOfRoom(Path file) {
        File place = file.toAbsolutePath().toFile();
        while (!place.exists() && place.getParentFile() != null) {
            place = place.getParentFile();
        }
        return place.getUsableSpace() <= place.getTotalSpace() / 100 * SHORT_OF_ROOM_PERCENT;
    }
}
