package dev.millrace.coordinator.stored;

import com.google.protobuf.ByteString;
import dev.millrace.coordinator.table.Entry;
import java.nio.ByteBuffer;

/** The record of when a partition's groups were last swept. */
public final class SweepTime {
    public static final ByteString KEY = Keys.of(Keys.SWEPT, "");

    private static final short VERSION = 0;

    private SweepTime() {}

    public static long read(ByteString value) {
        return Keys.value(new Entry(KEY, value), VERSION).getLong();
    }

    public static Entry toEntry(long timeMs) {
        ByteBuffer value =
                ByteBuffer.allocate(Short.BYTES + Long.BYTES).putShort(VERSION).putLong(timeMs);
        return new Entry(KEY, Keys.finish(value));
    }
}
