package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.util.Map;
import java.util.Objects;

/** What a command sees of its process. Unlike {@code System.out}, {@code out} is unbuffered and reports failures. */
record Terminal(InputStream in, OutputStream out, PrintStream err, Map<String, String> environment) {
    static Terminal ofProcess() {
        return new Terminal(System.in, new FileOutputStream(FileDescriptor.out), System.err, System.getenv());
    }

    void println(String text) throws IOException {
        out.write((text + "\n").getBytes(UTF_8));
    }

    /** Tells of a problem, in one line. */
    void report(String message) {
        err.println("millrace: " + LogLine.escape(message));
    }

    /** Whether the reader of the output has gone, as {@code head} does. Java gives only the system's translated words. */
    static boolean isClosedPipe(IOException failure) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException closedPipe) {
            return Objects.equals(closedPipe.getMessage(), failure.getMessage());
        }
    }
}
