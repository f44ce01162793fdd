package dev.millrace.broker;

import dev.millrace.proto.peer.LeaderFrame;
import dev.millrace.proto.peer.Push;
import dev.millrace.runtime.Link;
import dev.millrace.storage.Batches;
import dev.millrace.storage.Log;
import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;

/**
 * The frames in flight on one link to a follower. It remembers what each carried, so that an acknowledgement is one
 * number, however many partitions it covers.
 */
final class PushWindow {
    static final int FRAME_BYTES = 1 << 20;
    private static final int WINDOW_BYTES = 8 << 20;

    private record Pushed(Progress follower, long end) {}

    private record Frame(long sequence, int bytes, List<Pushed> pushed) {}

    private final Link link;
    private final ArrayDeque<Frame> awaitingReceipt = new ArrayDeque<>();
    private final ArrayDeque<Frame> awaitingSync = new ArrayDeque<>();
    private long sequence;
    private long bytesInFlight;

    private LeaderFrame.Builder header = LeaderFrame.newBuilder();
    private FrameBody body = new FrameBody();
    private List<Pushed> pushed = new ArrayList<>();

    PushWindow(Link link) {
        this.link = link;
    }

    Link link() {
        return link;
    }

    boolean isOpen() {
        return bytesInFlight < WINDOW_BYTES;
    }

    /** Adds what the tail cache has for the follower, as far as the frame has room. */
    void pushCached(Progress follower) {
        Log log = follower.leader.log();
        int before = body.sizeBytes();
        long end = log.readCached(follower.pushedEnd, log.end(), FRAME_BYTES - before, body);
        add(follower, end, body.sizeBytes() - before);
    }

    void pushStored(Progress follower, Batches batches) {
        ByteBuf bytes = batches.bytes();
        body.accept(bytes, bytes.readerIndex(), bytes.readableBytes());
        add(follower, batches.end(), bytes.readableBytes());
    }

    /** Sends the frame that is being filled, if anything is in it. */
    void flush() {
        if (header.getPushesCount() == 0) {
            return;
        }
        if (!pushed.isEmpty()) {
            var frame = new Frame(++sequence, body.sizeBytes(), pushed);
            header.setSequence(sequence);
            bytesInFlight += frame.bytes;
            awaitingSync.add(frame);
            if (header.getAcknowledgeReceipt()) {
                awaitingReceipt.add(frame);
            }
            pushed = new ArrayList<>();
        }
        link.send(header.build(), body.build());
        header = LeaderFrame.newBuilder();
        body = new FrameBody();
    }

    void acknowledged(long received, long synced, long nowMs) {
        while (!awaitingReceipt.isEmpty() && awaitingReceipt.element().sequence <= received) {
            confirm(awaitingReceipt.remove(), false, nowMs);
        }
        while (!awaitingSync.isEmpty() && awaitingSync.element().sequence <= synced) {
            Frame frame = awaitingSync.remove();
            bytesInFlight -= frame.bytes;
            confirm(frame, true, nowMs);
        }
    }

    private static void confirm(Frame frame, boolean synced, long nowMs) {
        for (Pushed push : frame.pushed) {
            Progress follower = push.follower;
            if (follower.matched
                    && push.end > follower.end
                    && (synced || !follower.leader.settings().isSynced())) {
                follower.leader.confirmed(follower, push.end, nowMs);
            }
        }
    }

    private void add(Progress follower, long end, int bytes) {
        PartitionLeader leader = follower.leader;
        follower.pushedEnd = end;
        follower.pushedHighWatermark = leader.highWatermark();
        header.addPushes(Push.newBuilder()
                .setPartition(leader.ref())
                .setLeaderEpoch(leader.leaderEpoch())
                .setHighWatermark(leader.highWatermark())
                .setBodyBytes(bytes));
        if (bytes > 0) {
            pushed.add(new Pushed(follower, end));
            if (!leader.settings().isSynced()) {
                header.setAcknowledgeReceipt(true);
            }
        }
        if (body.sizeBytes() >= FRAME_BYTES) {
            flush();
        }
    }
}
