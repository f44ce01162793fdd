package dev.millrace.coordinator.table;

import dev.millrace.broker.AppendOutcome;
import dev.millrace.broker.InternalLogs;
import dev.millrace.proto.ErrorCode;
import dev.millrace.proto.Failure;
import dev.millrace.proto.PartitionId;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.storage.Batches;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** One replica, whose role and high watermark the test sets. */
final class ScriptedLog implements InternalLogs, InternalLogs.Replica {
    private record Waiter(long baseOffset, Consumer<AppendOutcome> callback) {}

    PartitionId id = new PartitionId(new UUID(1, 1), 7);
    Failure refusal;
    Failure readFailure;
    int appends;
    long start;
    long recordsRead;

    private final NavigableMap<Long, Batch> batches = new TreeMap<>();
    private final List<Waiter> waiters = new ArrayList<>();
    private Observer observer;
    private int leaderEpoch;
    private boolean leading;
    private long highWatermark;
    private long cleanedEnd;

    @Override
    public void observe(String topic, Observer observer) {
        this.observer = observer;
        leading = false;
        waiters.clear();
        changed();
    }

    void lead() {
        changeRole(true);
    }

    void follow() {
        changeRole(false);
    }

    void leave() {
        follow();
        observer.gone(id);
    }

    /** As another leader's batch, uncommitted. */
    void receive(List<Entry> entries) {
        var draft = new Draft();
        draft.add(entries);
        place(draft.toBatch(0));
    }

    void commit() {
        highWatermark = end();
        changed();
        settle(waiter -> waiter.callback.accept(new AppendOutcome.Done(waiter.baseOffset, 0, -1)));
    }

    void abandonWrites(Failure why) {
        settle(waiter -> waiter.callback.accept(new AppendOutcome.Unknown(why)));
    }

    /** Drops the batches that reach past the offset, committed or not. */
    void cut(long offset) {
        follow();
        batches.values().removeIf(batch -> batch.endOffset() > offset);
        highWatermark = Math.min(highWatermark, end());
        changed();
    }

    void compactAway(long baseOffset) {
        Batch removed = batches.get(baseOffset);
        batches.put(baseOffset, removed.emptied());
        cleanedEnd = Math.max(cleanedEnd, removed.endOffset());
    }

    /** Empties the log, and has it grow back at once as a copy of one that lacks these batches. */
    void rebuildWithout(long... baseOffsets) {
        var copied = new TreeMap<>(batches);
        cut(0);
        batches.putAll(copied);
        LongStream.of(baseOffsets).forEach(this::compactAway);
        cleanedEnd = 0;
    }

    void forgetHighWatermark() {
        highWatermark = 0;
    }

    Iterable<Batch> batches() {
        return batches.values();
    }

    @Override
    public int ledEpoch() {
        return leading ? leaderEpoch : NOT_LEADER;
    }

    @Override
    public long start() {
        return start;
    }

    @Override
    public long cleanedEnd() {
        return cleanedEnd;
    }

    @Override
    public long end() {
        return batches.isEmpty() ? 0 : batches.lastEntry().getValue().endOffset();
    }

    @Override
    public long highWatermark() {
        return highWatermark;
    }

    @Override
    public int leaderEpochAt(long offset) {
        return batches.floorEntry(offset).getValue().leaderEpoch();
    }

    @Override
    public void read(long offset, int maxBytes, Consumer<Result<Batches>> callback) {
        if (readFailure != null) {
            callback.accept(readFailure.asResult());
            return;
        }
        ByteBuf bytes = Unpooled.buffer();
        long end = offset;
        for (Batch batch : batches.subMap(offset, highWatermark).values()) {
            if (bytes.isReadable() && bytes.readableBytes() + batch.sizeBytes() > maxBytes) {
                break;
            }
            bytes.writeBytes(batch.bytes());
            end = batch.endOffset();
            recordsRead += batch.recordCount();
        }
        callback.accept(Result.ok(new Batches(bytes, end)));
    }

    @Override
    public void append(int epoch, ByteBuffer batch, long timeoutMs, Consumer<AppendOutcome> callback) {
        appends++;
        Failure obstacle = epoch == ledEpoch() ? refusal : ErrorCode.NOT_LEADER.because("another broker leads");
        if (obstacle == null) {
            waiters.add(new Waiter(place(batch), callback));
        } else {
            callback.accept(new AppendOutcome.Refused(obstacle));
        }
    }

    private long place(ByteBuffer bytes) {
        Batch batch = Batch.at(bytes, 0);
        batch.place(end(), leaderEpoch);
        batches.put(batch.baseOffset(), batch);
        return batch.baseOffset();
    }

    private void changeRole(boolean leads) {
        leaderEpoch++;
        leading = leads;
        changed();
        abandonWrites(ErrorCode.NOT_LEADER.because("the leader epoch is over"));
    }

    private void settle(Consumer<Waiter> how) {
        List<Waiter> settled = List.copyOf(waiters);
        waiters.clear();
        settled.forEach(how);
    }

    private void changed() {
        observer.changed(id, this);
    }
}
