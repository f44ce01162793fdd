package dev.millrace.records;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** A gzip stream, as in RFC 1952. */
final class GzipFraming implements Framing {
    private static final int STEP_BYTES = 4096;

    @Override
    public void compress(ByteBuffer in, ByteSink out) throws IOException {
        try (var gzip = new GZIPOutputStream(out, STEP_BYTES)) {
            gzip.write(Framing.array(in), Framing.start(in), in.remaining());
        }
    }

    @Override
    public void decompress(ByteBuffer in, ByteSink out) throws IOException {
        var source = new ByteArrayInputStream(Framing.array(in), Framing.start(in), in.remaining());
        try (var gzip = new GZIPInputStream(source, STEP_BYTES)) {
            int read;
            while ((read = gzip.read(out.reserve(STEP_BYTES), out.size(), out.room())) >= 0) {
                out.advance(read);
                Framing.requireWithinLimit(out.size());
            }
        }
    }
}
