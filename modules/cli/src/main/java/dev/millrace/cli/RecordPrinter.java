package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.StoredRecord;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes records as lines, with their bytes unchanged. */
final class RecordPrinter {
    private static final int BUFFER_BYTES = 64 << 10;

    private final OutputStream out;
    private final boolean showOffsets;
    private final @Nullable KeySeparator separator;

    /** Without a separator, keys are left out. */
    RecordPrinter(OutputStream out, boolean showOffsets, @Nullable KeySeparator separator) {
        this.out = new BufferedOutputStream(out, BUFFER_BYTES);
        this.showOffsets = showOffsets;
        this.separator = separator;
    }

    /** If this returns, the lines have left the process. */
    void print(List<StoredRecord> records) throws IOException {
        for (StoredRecord record : records) {
            if (showOffsets) {
                out.write((record.partition().index() + "\t" + record.offset() + "\t").getBytes(UTF_8));
            }
            if (separator != null) {
                write(record.key());
                separator.writeTo(out);
            }
            write(record.value());
            out.write('\n');
        }
        out.flush();
    }

    private void write(byte @Nullable [] bytes) throws IOException {
        if (bytes != null) {
            out.write(bytes);
        }
    }
}
