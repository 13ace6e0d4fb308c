<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.synod</groupId>
    <artifactId>synod-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>synod-testkit</artifactId>
  <description>A running Synod for your tests, and a deterministic simulator for your state machines.</description>

  <dependencies>
    <dependency>
      <groupId>dev.synod</groupId>
      <artifactId>synod-actors</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.synod</groupId>
      <artifactId>synod-journal</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.synod</groupId>
      <artifactId>synod-cluster</artifactId>
    </dependency>
    <dependency>
      <groupId>ch.qos.logback</groupId>
      <artifactId>logback-classic</artifactId>
      <scope>compile</scope>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter-api</artifactId>
      <optional>true</optional>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
      <version>2.42.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
