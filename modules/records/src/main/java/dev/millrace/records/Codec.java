package dev.millrace.records;

import dev.millrace.proto.ErrorCode;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Locale;
import org.xerial.snappy.SnappyError;

/** How a batch's records are compressed, in the framings that Kafka's clients use. */
public enum Codec {
    NONE(0, 0, 0),
    GZIP(1, -1, 9),
    SNAPPY(2, 0, 0),
    LZ4(3, Lz4Framing.FAST_LEVEL, 17),
    ZSTD(4, 3, 19);

    /** The most that one batch's records may decompress to. */
    public static final int MAX_DECOMPRESSED_BYTES = 64 << 20;

    private static final Codec[] BY_ID = values();
    /** The libraries read arrays, so input in direct memory is copied here first. */
    private static final ThreadLocal<ByteSink> INPUT = ThreadLocal.withInitial(() -> new ByteSink(0));

    private final int id;
    private final int defaultLevel;
    private final int bestLevel;

    Codec(int id, int defaultLevel, int bestLevel) {
        this.id = id;
        this.defaultLevel = defaultLevel;
        this.bestLevel = bestLevel;
    }

    /**
     * The codec of this name, as in Kafka's {@code compression.type}.
     *
     * @throws IllegalArgumentException if there is none
     */
    public static Codec named(String name) {
        return Arrays.stream(BY_ID)
                .filter(codec -> codec.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("the codec must be one of " + Arrays.toString(BY_ID)));
    }

    static Codec withId(int id) {
        if (id >= BY_ID.length) {
            throw MalformedBatchException.invalid(
                    "the batch names codec " + id + ", which is none of " + Arrays.toString(BY_ID));
        }
        return BY_ID[id];
    }

    int id() {
        return id;
    }

    /** Levels are numbered as in Kafka's {@code compression.gzip.level} and its like. Snappy has none. */
    public int defaultLevel() {
        return defaultLevel;
    }

    /** The level that compresses most, short of those that need hundreds of megabytes. */
    int bestLevel() {
        return bestLevel;
    }

    /** Appends to {@code out}. The input has an array. */
    void compress(ByteBuffer plain, int level, ByteSink out) {
        try {
            framing().compress(plain.slice(), level, out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Fills {@code out}, which is empty. The input is not trusted. */
    void decompress(ByteBuffer compressed, ByteSink out) {
        ByteSink copy = INPUT.get();
        try {
            if (!compressed.hasArray()) {
                copy.write(compressed);
            }
            framing().decompress(compressed.hasArray() ? compressed.slice() : copy.written(), out);
        } catch (MalformedBatchException e) {
            throw e;
        } catch (EOFException | BufferUnderflowException | IndexOutOfBoundsException e) {
            throw undecodable("it is cut short");
        } catch (IOException | RuntimeException e) {
            throw undecodable(String.valueOf(e.getMessage()));
        } catch (LinkageError | SnappyError e) {
            throw unavailable();
        } finally {
            copy.clear();
        }
    }

    MalformedBatchException unavailable() {
        return new MalformedBatchException(
                ErrorCode.UNSUPPORTED_BATCH_FORMAT,
                "cannot load the native library for " + this
                        + "; use another codec, or set java.io.tmpdir to a folder that is writable and allows execution");
    }

    private MalformedBatchException undecodable(String cause) {
        return new MalformedBatchException(
                ErrorCode.CORRUPT_BATCH, "the batch does not decompress as " + this + ": " + cause);
    }

    private Framing framing() {
        return switch (this) {
            case NONE -> throw new IllegalStateException("uncompressed records are used in place");
            case GZIP -> new GzipFraming();
            case SNAPPY -> new SnappyFraming();
            case LZ4 -> new Lz4Framing();
            case ZSTD -> new ZstdFraming();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
