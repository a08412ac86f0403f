title: 睡眠限制期间的反应时间
language: zh
description: >
  18 名驾驶员每晚的睡眠被限制为 3 小时，连续 10 天记录每天的平均反应时间。
  数据来自 Belenky 等（2003），取自 R 的 `lme4` 包。
data: data/sleepstudy.csv
variables:
  Reaction: {label: 反应时间, unit: ms}
  Days: {label: 试验时间, unit: 天}
  Subject: {label: 驾驶员}
analyses:
  - id: slopes
    title: 随机截距与随机斜率模型
    test: mixed
    formula: Reaction ~ Days + (Days | Subject)
    versus: Reaction ~ Days + (1 | Subject)
    predict: [{Days: 5}]
