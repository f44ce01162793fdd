<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../pom.xml</relativePath>
  </parent>

  <artifactId>millrace-chaos-tests</artifactId>
  <description>The cluster simulator, and faults injected into real processes.</description>

  <dependencies>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-cli</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
    </dependency>
  </dependencies>

  <build>
    <!-- bin/millrace adds this jar to the class path of the command-line module. -->
    <finalName>millrace-chaos</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <!-- A simulated crash releases no buffer, so leave them all to the garbage collector. -->
            <io.netty.maxDirectMemory>0</io.netty.maxDirectMemory>
            <io.netty.allocator.type>unpooled</io.netty.allocator.type>
            <io.netty.allocator.numHeapArenas>0</io.netty.allocator.numHeapArenas>
            <io.netty.allocator.numDirectArenas>0</io.netty.allocator.numDirectArenas>
            <io.netty.leakDetection.level>disabled</io.netty.leakDetection.level>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
