package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.util.Map;

/** What a command did, when run in this JVM. */
record Run(int exitCode, String out, String err) {
    static Run of(Map<String, String> environment, String input, String... arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        Run run = writingTo(out, environment, input, arguments);
        return new Run(run.exitCode(), out.toString(UTF_8), run.err());
    }

    static Run writingTo(OutputStream out, Map<String, String> environment, String input, String... arguments) {
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        InputStream in = new ByteArrayInputStream(input.getBytes(UTF_8));
        int exitCode = Main.run(new Terminal(in, out, new PrintStream(err, true, UTF_8), environment), arguments);
        return new Run(exitCode, "", err.toString(UTF_8));
    }

    /** Asserts success, and answers with the output. */
    String succeeded() {
        assertThat(exitCode).as(err).isZero();
        return out;
    }

    void failed(int expectedCode, String... words) {
        assertThat(err).startsWith("millrace: ").hasLineCount(1).contains(words);
        assertThat(exitCode).isEqualTo(expectedCode);
    }
}
