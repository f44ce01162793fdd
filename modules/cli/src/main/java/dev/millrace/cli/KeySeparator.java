package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.runtime.Text;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** The bytes between a key and its value in a line. */
final class KeySeparator {
    private final byte[] bytes;

    /** {@code \t} stands for a tab, which is hard to type. */
    KeySeparator(String text) {
        if (text.isEmpty()) {
            throw new Misuse("--key-separator must not be empty");
        }
        bytes = text.replace("\\t", "\t").getBytes(UTF_8);
    }

    /** Where it first occurs in the line, or -1. */
    int positionIn(byte[] line) {
        for (int position = 0; position + bytes.length <= line.length; position++) {
            if (line[position] == bytes[0]
                    && Arrays.equals(line, position, position + bytes.length, bytes, 0, bytes.length)) {
                return position;
            }
        }
        return -1;
    }

    int length() {
        return bytes.length;
    }

    void writeTo(OutputStream out) throws IOException {
        out.write(bytes);
    }

    @Override
    public String toString() {
        return Text.quote(new String(bytes, UTF_8));
    }
}
