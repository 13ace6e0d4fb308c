<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.synod</groupId>
    <artifactId>synod-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>synod-cluster</artifactId>
  <description>The Synod extension for a Pekko Cluster application.</description>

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
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-cluster-typed_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.pekko</groupId>
      <artifactId>pekko-serialization-jackson_2.13</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-handler</artifactId>
      <version>4.1.141.Final</version>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>1.17.3</version>
      <optional>true</optional>
    </dependency>
  </dependencies>
</project>
