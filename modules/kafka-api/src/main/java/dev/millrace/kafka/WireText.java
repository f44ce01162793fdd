package dev.millrace.kafka;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CodingErrorAction;
import java.nio.charset.StandardCharsets;

/** Keeps one client's text from spoiling the answer to another: the codec writes no string above 32,767 bytes. */
final class WireText {
    private static final int CHAR_BYTES_MAX = 3;

    private WireText() {}

    /** The text, cut short if need be. */
    static String fit(String text) {
        if (text.length() <= Short.MAX_VALUE / CHAR_BYTES_MAX) {
            return text;
        }
        CharBuffer rest = CharBuffer.wrap(text);
        StandardCharsets.UTF_8
                .newEncoder()
                .onMalformedInput(CodingErrorAction.REPLACE)
                .encode(rest, ByteBuffer.allocate(Short.MAX_VALUE), true);
        return text.substring(0, rest.position());
    }
}
