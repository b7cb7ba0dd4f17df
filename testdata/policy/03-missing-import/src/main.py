import quickledger_pro

print(quickledger_pro)
