package dev.millrace.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Runs a copy of bin/millrace in a checkout whose Maven and JDK are scripts that write down how they were called. */
class LauncherTest {
    @TempDir
    Path root;

    private Path launcher;
    private final Map<String, String> environment = new HashMap<>();

    private record Run(int exitCode, List<String> out, String err) {}

    @BeforeEach
    void layOutACheckout() throws IOException {
        launcher = script(
                "check out/bin/millrace",
                Files.readString(Path.of(System.getProperty("millrace.home"), "bin", "millrace")));
        script("check out/mvnw", """
                #!/bin/sh
                echo "$*" | tee -a builds
                cat >/dev/null
                mkdir -p modules/cli/target/lib
                touch modules/cli/target/lib/a.jar modules/cli/target/millrace.jar
                """);
        useJdk("17.0.15");
    }

    @Test
    void buildsOnceThoughThreeStartTogetherAndKeepsStandardOutputClean() throws Exception {
        List<Process> processes =
                List.of(start(launcher, "server"), start(launcher, "server"), start(launcher, "server"));

        for (Process process : processes) {
            Run run = finish(process);
            assertThat(run.exitCode()).as(run.err()).isZero();
            assertThat(run.out()).startsWith("pid " + process.pid()).endsWith(Main.class.getName(), "server");
        }
        assertThat(root.resolve("check out/builds")).hasContent("-q -Dquick -DskipTests package");
        assertThat(root.resolve("archives")).hasContent("made");
    }

    @Test
    void worksThroughLinksAndPassesArgumentsAndOptionsOn() throws Exception {
        Files.createSymbolicLink(
                Files.createDirectory(root.resolve("a")).resolve("first"), Path.of("../check out/bin/millrace"));
        Path link = Files.createSymbolicLink(root.resolve("second"), root.resolve("a/first"));
        environment.put("MILLRACE_JAVA_OPTS", "-Dx=* -XX:+UseZGC");

        assertThat(finish(start(link, "produce", "two words", "")).out())
                .containsSequence("-Dx=*", "-XX:+UseZGC")
                .contains("-XX:TieredStopAtLevel=1")
                .doesNotContain("-XX:+UseSerialGC")
                .endsWith("produce", "two words", "");
    }

    @Test
    void aNewerJarGetsANewArchiveAndADeadLockHolderStopsNobody() throws Exception {
        Process first = start(launcher, "dev");
        assertThat(finish(first).out())
                .anyMatch(flag -> flag.startsWith("-XX:SharedArchiveFile="))
                .doesNotContain("-XX:TieredStopAtLevel=1");
        Path target = root.resolve("check out/modules/cli/target");
        Files.setLastModifiedTime(
                target.resolve("lib/a.jar"), FileTime.from(Instant.now().plusSeconds(60)));
        Files.createSymbolicLink(target.resolve("launcher.lock"), Path.of(Long.toString(first.pid())));

        assertThat(finish(start(launcher, "dev")).exitCode()).isZero();
        assertThat(root.resolve("archives")).hasContent("made\nmade");
    }

    @ParameterizedTest
    @CsvSource({
        "modules/cli/src/main/A.java, true",
        "proto/src/main/a.proto, true",
        "pom.xml, true",
        "modules/cli/src/test/A.java, false"
    })
    void aSourceThatIsNewerThanTheBuildIsNamedAndTheBuildStillRuns(String source, boolean isBuilt) throws Exception {
        Path file = script("check out/" + source, "");
        assertThat(finish(start(launcher, "dev")).err()).doesNotContain("older than");
        Files.setLastModifiedTime(file, FileTime.from(Instant.now().plusSeconds(60)));

        Run run = finish(start(launcher, "dev"));
        assertThat(run.out()).endsWith("dev");
        assertThat(run.err().contains(source)).as(run.err()).isEqualTo(isBuilt);
    }

    @ParameterizedTest
    @CsvSource({"1.8.0_402, is Java 8", "11.0.2, is Java 11"})
    void anOldJdkIsNamed(String version, String expected) throws Exception {
        useJdk(version);

        Run run = finish(start(launcher, "dev"));
        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.err()).contains(expected, "JDK 17").hasLineCount(1);
    }

    @Test
    void aFailedBuildRunsNothing() throws Exception {
        script("check out/mvnw", "#!/bin/sh\nexit 1\n");

        Run run = finish(start(launcher, "dev"));
        assertThat(run.exitCode()).isEqualTo(1);
        assertThat(run.out()).isEmpty();
        assertThat(run.err()).contains("the build failed");
    }

    private void useJdk(String version) throws IOException {
        environment.put("JAVA_HOME", root.resolve("jdk").toString());
        script("jdk/bin/java", """
                #!/bin/sh
                [ "$1" = -version ] && exec echo 'openjdk version "%s"' >&2
                echo "pid $$"
                for each; do
                  echo "$each"
                  case $each in -XX:ArchiveClassesAtExit=*) echo made | tee -a archives >"${each#*=}" ;; esac
                done
                """.formatted(version));
    }

    private Path script(String path, String text) throws IOException {
        Path file = root.resolve(path);
        Files.createDirectories(file.getParent());
        return Files.setPosixFilePermissions(
                Files.writeString(file, text), PosixFilePermissions.fromString("rwx------"));
    }

    private Process start(Path script, String... arguments) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(Stream.concat(Stream.of(script.toString()), Stream.of(arguments))
                .toList());
        builder.environment().remove("MILLRACE_JAVA_OPTS");
        builder.environment().putAll(environment);
        return builder.directory(root.toFile()).start();
    }

    private static Run finish(Process process) throws IOException, InterruptedException {
        List<String> out = new String(process.getInputStream().readAllBytes(), UTF_8)
                .lines()
                .toList();
        String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
        return new Run(process.waitFor(), out, err);
    }
}
