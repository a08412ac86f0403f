title: 火灾损失与到消防站距离的关系
language: zh
description: >
  某郊区 15 起住宅火灾：离最近的消防站越远，损失是否越大？数据是教科书中直线回归的经典例题。
data: data/fire_damage.csv
variables:
  damage: {label: 火灾损失, unit: 千美元}
  distance: {label: 距离, unit: 英里}
analyses:
  - id: slope
    test: regression
    formula: damage ~ distance
    alternative: greater
    predict: [{distance: 3.5}]
