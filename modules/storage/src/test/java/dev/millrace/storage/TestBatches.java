package dev.millrace.storage;

import com.google.protobuf.ByteString;
import dev.millrace.proto.Result;
import dev.millrace.records.Batch;
import dev.millrace.records.BatchBuilder;
import dev.millrace.records.Codec;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Batches for tests, and what a log holds as values that can be compared. */
final class TestBatches {
    private TestBatches() {}

    /** A record for each timestamp, with values of this size whose bytes follow from the seed. */
    static Batch batch(long seed, int valueBytes, Codec codec, long... timestamps) {
        var builder = new BatchBuilder();
        var value = new byte[valueBytes];
        for (long timestamp : timestamps) {
            new SplittableRandom(seed).nextBytes(value);
            builder.append(timestamp, null, value);
        }
        return builder.build(codec);
    }

    /** Places the batch at the log's end and appends it. */
    static Batch append(Log log, int leaderEpoch, Batch batch) {
        batch.place(log.end(), leaderEpoch);
        log.append(batch);
        return batch;
    }

    /** Appends a batch of one record, in the log's last leader epoch. */
    static Batch append(Log log, int valueBytes) {
        return append(log, Math.max(0, log.lastLeaderEpoch()), batch(log.end(), valueBytes, Codec.NONE, log.end()));
    }

    static List<ByteString> append(Log log, int count, int valueBytes) {
        return IntStream.range(0, count)
                .mapToObj(i -> contentOf(append(log, valueBytes)))
                .toList();
    }

    static ByteString contentOf(Batch batch) {
        return ByteString.copyFrom(batch.bytes());
    }

    static List<Batch> batchesOf(List<ByteString> contents) {
        return contents.stream()
                .map(content -> Batch.at(ByteBuffer.wrap(content.toByteArray()), 0))
                .toList();
    }

    /** Releases the bytes. */
    static List<ByteString> split(Batches batches) {
        var contents = new ArrayList<ByteString>();
        ByteBuffer bytes = batches.bytes().nioBuffer();
        for (int position = 0; position < bytes.limit(); position += Batch.sizeAt(bytes, position)) {
            contents.add(contentOf(Batch.at(bytes, position)));
        }
        batches.bytes().release();
        return contents;
    }

    /** Reads from wherever the offset is, and adds the batches to the list. Gives the offset after them. */
    static void read(Log log, long offset, long end, int maxBytes, List<ByteString> into, Consumer<Result<Long>> done) {
        if (log.isCached(offset)) {
            Log.BatchSink sink =
                    (memory, index, length) -> into.add(ByteString.copyFrom(memory.nioBuffer(index, length)));
            done.accept(Result.ok(log.readCached(offset, end, maxBytes, sink)));
        } else {
            log.readStored(
                    offset,
                    end,
                    maxBytes,
                    result -> done.accept(result.map(batches -> {
                        into.addAll(split(batches));
                        return batches.end();
                    })));
        }
    }
}
