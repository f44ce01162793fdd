package dev.millrace.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two codecs unpack native code into the temporary folder, which hardened hosts forbid. */
class MissingLibraryTest {
    @ParameterizedTest
    @EnumSource(names = {"SNAPPY", "ZSTD"})
    void aBatchIsRefusedWithTheCause(Codec codec, @TempDir Path folder) throws IOException {
        Batch batch = new BatchBuilder().append(0, null, new byte[10_000]).build(codec);
        byte[] bytes = new byte[batch.sizeBytes()];
        batch.bytes().get(bytes);

        Process validator = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Djava.io.tmpdir=" + Files.createFile(folder.resolve("not-a-folder")),
                        "-cp",
                        System.getProperty("java.class.path"),
                        MissingLibraryTest.class.getName(),
                        HexFormat.of().formatHex(bytes))
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();

        assertThat(new String(validator.getInputStream().readAllBytes(), UTF_8))
                .contains("UNSUPPORTED_BATCH_FORMAT: cannot load the native library for " + codec);
    }

    public static void main(String[] arguments) {
        System.out.println(
                BatchValidator.validate(ByteBuffer.wrap(HexFormat.of().parseHex(arguments[0])), 1 << 20));
    }
}
